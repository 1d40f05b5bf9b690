"""A live JVM can be read at any moment of its life, and always runs on."""

import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.jdks import DEBIAN
from support.jvm import wait_for
from support.pausing import killing_at
from support.product import NO_ANSWER, PARTIAL, WHOLE, frame_named, locals_of


def freeze(jvm):
    jvm.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: set(jvm.thread_states().values()) == {"T"}, "the JVM to stop")


def early_moments(jvm):
    """Lets the JVM run in growing steps, and yields while it is stopped, until it prints."""
    step = 0.0005
    freeze(jvm)
    while not select.select([jvm.process.stdout], [], [], 0)[0]:
        yield
        jvm.process.send_signal(signal.SIGCONT)
        time.sleep(step)
        step *= 1.15
        freeze(jvm)
    jvm.process.send_signal(signal.SIGCONT)


def check_early_stack(jvmscope, jvm):
    """Returns whether the JVM had begun to start."""
    tids = set(jvm.thread_states())
    # The launcher starts the VM on its second thread. Until then there may be no JVM to find.
    if len(tids) == 1:
        jvmscope.run("stack", jvm.pid, "--locals", expect=(WHOLE, PARTIAL, NO_ANSWER))
        return False
    threads = jvmscope.json("stack", jvm.pid, "--locals", expect=(WHOLE, PARTIAL))["threads"]
    assert tids <= {thread.get("tid") for thread in threads}
    assert all(thread["complete"] or thread["stopped_because"] for thread in threads)
    assert all(thread["frames"] for thread in threads if thread.get("tid") in tids)
    return True


def test_jvm_that_is_still_starting(jvmscope, launch, jdk, full):
    seen = 0
    while seen < (80 if full else 15):
        jvm = launch(jdk, "Sleeper", wait=False)
        seen += sum(check_early_stack(jvmscope, jvm) for _ in early_moments(jvm))
        jvm.wait_ready()
        frame = frame_named(jvmscope.thread(jvm.pid, "worker"), "Sleeper.work")
        assert locals_of(frame)["n"]["value"] == jvm.facts["n"]
        jvm.process.kill()


def test_stopped_jvm_stays_stopped(jvmscope, launch):
    jvm = launch(DEBIAN, "Sleeper")
    freeze(jvm)
    assert frame_named(jvmscope.thread(jvm.pid, "worker"), "Sleeper.work")
    wait_for(lambda: set(jvm.thread_states().values()) == {"T"}, "the JVM to be stopped again")


def tracers(jvm):
    statuses = Path(f"/proc/{jvm.pid}/task").glob("*/status")
    return {re.search(r"TracerPid:\s*(\d+)", path.read_text())[1] for path in statuses} - {"0"}


def kill_while_attached(jvmscope, jvm):
    """Returns whether jvmscope held some of the JVM's threads when it died."""
    command = jvmscope.command("stack", jvm.pid, "--locals")
    with subprocess.Popen(command, env=jvmscope.env, stdout=subprocess.DEVNULL) as process:
        try:
            while True:
                os.kill(process.pid, signal.SIGSTOP)
                event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if event.si_code != os.CLD_STOPPED:
                    return False
                if "t" in jvm.thread_states().values():
                    return True
                os.kill(process.pid, signal.SIGCONT)
                time.sleep(0.0005)
        finally:
            process.kill()


def test_jvm_runs_on_when_jvmscope_is_killed(jvmscope, launch):
    jvm = launch(DEBIAN, "Deep", 50, 100, 0, mode="interpreted")
    for _ in range(3):
        wait_for(lambda: kill_while_attached(jvmscope, jvm), "jvmscope to be caught attached")
        jvm.wait_idle()
        assert not tracers(jvm)
    jvm.ask("watch")
    jvm.ask("report")
    assert int(jvm.facts["longest pause ns"]) > 0


@pytest.mark.parametrize(
    "command",
    [
        "stack --locals",
        "stack --thread worker",
        "crash",
        "locks",
        "frame --thread worker --frame 0",
        "disasm Sleeper.work --bytecode",
        "print java.lang.System.out",
        "whatis 0x8",
        "jit",
        "info",
        "histo",
        "memory",
        "hprof -o dump",
    ],
)
def test_death_during_the_pause_is_told(jvmscope, launch, command):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    name, *options = command.split()
    settings = {"env": killing_at(jvmscope, 3), "cwd": jvm.directory}
    result = jvmscope.run(name, jvm.pid, *options, expect=(NO_ANSWER, PARTIAL), **settings)
    assert re.search(f"process {jvm.pid} (has )?died", result.stderr)
    assert not (jvm.directory / "dump").exists()


@pytest.mark.parametrize("reads", [2, 10, 60, 100])
def test_death_before_the_pause_is_told(jvmscope, launch, reads):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    env = killing_at(jvmscope, reads, from_start=True)
    result = jvmscope.run("stack", jvm.pid, env=env, expect=(NO_ANSWER, PARTIAL))
    assert re.search(f"process {jvm.pid} (has )?died", result.stderr)
