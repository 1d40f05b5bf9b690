"""A busy JVM that is attached to again and again runs on, even when jvmscope is killed."""

import itertools
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import jdks
from support.jvm import wait_for
from support.params import jdk_param
from support.product import PARTIAL, WHOLE, frame_name

ATTACHES, QUICK_ATTACHES = 1000, 30
JVMS = ("8", "17", "25", "openj9")
FATAL_SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGSEGV)
COMMANDS = (["stack", "--locals"], ["locks"], ["jit"], ["info", "--properties"], ["histo"])


def is_traced(jvm):
    """Of the first thread, which is the first to be stopped."""
    return not re.search(r"TracerPid:\s*0\n", Path(f"/proc/{jvm.pid}/status").read_text())


def kill_at_random(jvmscope, jvm, command, chance):
    """Returns whether jvmscope was attached just before the signal, and died of it."""
    line = ["/usr/bin/prlimit", "--core=0", *jvmscope.command(*command)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # ASan's handler deadlocks if the signal comes during its check for leaks.
    env = jvmscope.env | {"ASAN_OPTIONS": jvmscope.env["ASAN_OPTIONS"] + ":handle_segv=0"}
    with subprocess.Popen(line, env=env, **quiet) as process:
        if chance.random() < 0.75:
            while process.poll() is None and not is_traced(jvm):
                time.sleep(0.0001)
        time.sleep(chance.choice((0, chance.uniform(0, 0.002), chance.uniform(0, 0.02))))
        attached = is_traced(jvm)
        process.send_signal(chance.choice(FATAL_SIGNALS))
        return process.wait(60) not in (WHOLE, PARTIAL) and attached


def attach_often(jvmscope, launch, jdk, count):
    jvm = launch(jdk, "Harried")
    chance = random.Random(jdk.name)
    killed = seen = 0
    commands = itertools.cycle(COMMANDS)
    for number in itertools.count():
        if number >= count and killed > count // 6:
            break
        assert number < 10 * count, "jvmscope is hardly ever caught attached"
        name, *options = next(commands)
        if number % 3 == 0:
            killed += kill_at_random(jvmscope, jvm, [name, jvm.pid, *options], chance)
        else:
            answer = jvmscope.json(name, jvm.pid, *options, expect=(WHOLE, PARTIAL))
            frames = (frame for thread in answer.get("threads", []) for frame in thread["frames"])
            seen += "Harried.work" in map(frame_name, frames)
        assert jvm.process.poll() is None, jvm.stderr
        wait_for(lambda: not {"t", "T"} & set(jvm.thread_states().values()), "the JVM to run on")
        assert not is_traced(jvm)
    assert seen >= count // 10
    jvm.ask()
    print(f"{number} attaches, {killed} killed while attached; {jvm.facts}")
    assert int(jvm.facts["rounds"]) > 0
    assert jvm.facts["wrong rounds"] == "0"


@pytest.mark.jdks("17", "openj9")
def test_a_few_attaches(jvmscope, launch, jdk):
    attach_often(jvmscope, launch, jdk, QUICK_ATTACHES)


@pytest.mark.full
@pytest.mark.parametrize("jdk", [jdk_param(jdks.BY_NAME[name]) for name in JVMS])
def test_a_thousand_attaches(jvmscope, launch, jdk):
    """The JVMs that are installed share them."""
    available = sum(jdks.BY_NAME[name].installed for name in JVMS)
    attach_often(jvmscope, launch, jdk, -(-ATTACHES // available))
