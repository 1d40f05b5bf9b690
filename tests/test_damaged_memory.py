"""Damaged cores give no crash and no hang, whatever the command."""

import itertools
import mmap
import os
import re

import pytest

from support import cores, jdks
from support.mutator import Mutator
from support.params import jdk_param
from support.product import PARTIAL, WHOLE, frame_name, java_frames

INPUTS, QUICK_INPUTS = 10_000, 60
MOST_FAULTS = 3
TRUNCATIONS = 20  # one input in this many
SEED = os.environ.get("JVMSCOPE_SEED", "")

LOCKING = ("Locking", "calm", "deadlocks")
# The JDK, the program, the mode, the collector, and other flags.
SCENES = (
    ("8", LOCKING, "optimized", "parallel", []),
    ("8", ("Frames",), "baseline", "serial", []),
    ("11", ("Values", 1, 2), "baseline", "g1", []),
    ("17", ("Frames",), "optimized", "g1", []),
    ("17", LOCKING, "interpreted", "z", []),
    ("17", ("Crasher", "fault"), "baseline", "shenandoah", []),
    ("21", ("Virtuals",), "baseline", "z-generational", []),
    ("25", ("Virtuals",), "optimized", "g1", ["-XX:+UseCompactObjectHeaders"]),
    ("openj9", LOCKING, "baseline", None, []),
    ("openj9", ("Frames",), "optimized", None, ["-Xgcpolicy:balanced"]),
    ("openj9", ("Virtuals",), "interpreted", None, []),
)
QUICK_SCENES = (SCENES[3], SCENES[7], SCENES[8])


def scene_params(scenes):
    return [
        jdk_param(jdks.BY_NAME[name], scene, suffix=f"-{scene[0][0]}") for name, *scene in scenes
    ]


def take_core(launch, jdk, program, mode, collector, flags):
    flags = [*(jdk.collector(collector) if collector else []), *flags]
    if program[0] == "Crasher":
        jvm = launch(jdk, *program, mode=mode, flags=flags, jni=["crasher"])
        if not cores.why_no_kernel_cores():
            jvm.resume()
            return jvm.crash_core()
        return jvm.core()
    return launch(jdk, *program, mode=mode, flags=flags).core()


def commands_for(jvmscope, core, program):
    """Each command with its share of the inputs, and operands that make it read much."""
    stack = jvmscope.json("stack", core, "--all", "--locals", expect=(WHOLE, PARTIAL))
    own = [
        (thread, frame)
        for thread in stack["threads"]
        for frame in java_frames(thread)
        if frame["class"].startswith(program) and "$$" not in frame["class"]
    ]
    thread, frame = max(own, key=lambda pair: (pair[1]["kind"] == "compiled", len(str(pair[1]))))
    method, place = frame_name(frame), ["--thread", thread["name"], "--frame", frame["index"]]
    objects = re.findall(r"@(0x\w+)", str(thread)) or [thread["address"]]
    code = [] if frame["kind"] == "interpreted" else [(1, ["disasm", method])]
    rows = [
        (6, ["stack", "--all", "--locals", "--json"]),
        (2, ["stack", "--locals", "--thread", thread["name"]]),
        (2, ["frame", *place]),
        *code,
        (1, ["disasm", method, "--bytecode", "--json"]),
        (2, ["print", thread["address"], "--depth", 4, "--limit", 8]),
        (1, ["print", "java.lang.System.props", "--depth", 3, "--json"]),
        (1, ["whatis", hex(int(objects[0], 16) + 8)]),
        (1, ["whatis", frame["sp"], "--json"]),
        (1, ["crash"]),
        (2, ["locks", "--json"]),
        (1, ["info", "--flags", "--properties"]),
        (1, ["jit", method, "--json"]),
        (1, ["jit"]),
        (1, ["doctor"]),
        (2, ["histo", "--json"]),
        (1, ["retained", "--depth", 2]),
        (1, ["paths", "--class", "java.lang.String"]),
        (1, ["hprof", "-o", core.with_name("output"), "--force"]),
        (1, ["capture", "-o", core.with_name("output"), "--force"]),
    ]
    return [(share, [name, core, *rest]) for share, (name, *rest) in rows]


def on(file, command):
    return [command[0], file, *command[2:]]


def damage_memory(mutator, commands, inputs):
    total = sum(share for share, _ in commands)
    structure = mutator.structure()
    for share, on_core in commands:
        command, memory = on(mutator.core, on_core), mutator.reads(on_core)
        undamaged = mutator.answer(command)
        assert len(memory) > 5, command
        for _ in range(-(-inputs * share // total)):
            if len(mutator.tally.faults) >= MOST_FAULTS:
                return
            sites = structure if mutator.chance.random() < 0.1 else memory
            with mutator.applied(mutator.damage(sites)):
                mutator.try_input(command, undamaged)


def truncate(mutator, commands, inputs):
    """Cuts the core ever shorter: at random, and in its headers and notes."""
    ends = (mutator.core.stat().st_size, *(offset for *_, offset in mutator.segments))
    sizes = [mutator.chance.randint(0, mutator.chance.choice(ends)) for _ in range(inputs)]
    for size, (_, command) in zip(sorted(sizes, reverse=True), itertools.cycle(commands)):
        os.truncate(mutator.core, size)
        mutator.try_input(on(mutator.core, command), b"")


def check_file(jvmscope, file, commands, inputs, seed):
    cuts = inputs // TRUNCATIONS
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as content:
        mutator = Mutator(jvmscope, file, content, seed)
        damage_memory(mutator, commands, inputs - cuts)
    tally = mutator.tally
    print(f"{tally.bites} of {tally.inputs} changed the answer; slowest: {tally.slowest}")
    assert not tally.faults, "\n\n".join(tally.faults)
    assert tally.bites > tally.inputs / 4
    truncate(mutator, commands, cuts)
    assert not tally.faults, "\n\n".join(tally.faults)
    assert tally.inputs >= inputs


def check(jvmscope, launch, jdk, scene, inputs):
    """A tenth of the inputs are made from a capture of the core."""
    core = take_core(launch, jdk, *scene)
    commands = commands_for(jvmscope, core, scene[0][0])
    capture, seed = core.with_name("capture"), f"{SEED}{jdk.name}{scene}"
    jvmscope.run("capture", core, "-o", capture, expect=(WHOLE, PARTIAL))
    check_file(jvmscope, capture, commands[:3], max(inputs // 10, 20), seed)
    check_file(jvmscope, core, commands, inputs - inputs // 10, seed)


@pytest.mark.parametrize("jdk, scene", scene_params(QUICK_SCENES))
def test_a_few_damaged_cores(jvmscope, launch, jdk, scene):
    check(jvmscope, launch, jdk, scene, QUICK_INPUTS)


@pytest.mark.full
@pytest.mark.parametrize("jdk, scene", scene_params(SCENES))
def test_ten_thousand_damaged_cores(jvmscope, launch, jdk, scene):
    """The scenes of the JVMs that are installed share them."""
    available = sum(jdks.BY_NAME[name].installed for name, *_ in SCENES)
    check(jvmscope, launch, jdk, scene, -(-INPUTS // available))
