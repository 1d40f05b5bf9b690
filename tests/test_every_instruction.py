"""A thread is single-stepped through each kind of generated code, and unwound all the way."""

import itertools
import json

import pytest

from support import programs
from support.call_sites import CallSites
from support.jdks import BY_NAME
from support.jvm import wait_for
from support.params import jdk_param
from support.product import frame_name, java_frames

COMMANDS = ("quiet", "exclude,Tour::slow*", "dontinline,Tour*::call*")


def step_through(jvmscope, launch, jdk, mode, flags=()):
    flags = [*flags, *(f"-XX:CompileCommand={command}" for command in COMMANDS)]
    jvm = launch(jdk, "Tour", mode=mode, flags=flags)
    tid = jvmscope.thread(jvm.pid, "tourist")["tid"]
    command = [jvmscope.path.parents[1] / "tools" / "stepper", str(jvm.pid), str(tid)]
    stepper = launch.command(jdk, command, jvmscope.env)
    wait_for(lambda: stepper.stderr, "the stepper to attach")
    assert stepper.stderr == "attached\n"
    jvm.resume()
    stepper.read_to_end()
    assert stepper.process.wait() == 0, stepper.stderr
    *stacks, summary = map(json.loads, stepper.output)
    return stacks, summary["places"]


def fault_of(stack, sites):
    if "stopped_because" in stack:
        return stack["stopped_because"]
    names = [frame_name(frame) for frame in java_frames(stack)]
    in_tour = any(name.startswith("Tour.") and name != "Tour.slowWork" for name in names)
    if in_tour and not ("Tour.slowRound" in names and names[-1] == "java.lang.Thread.run"):
        return "frames are missing"
    return sites.first_gap(stack)


def top_of(stack):
    return [stack["pc"], *(it.get("method") or it.get("function") for it in stack["frames"][:6])]


def check_tour(jvmscope, launch, jdk, mode, flags=()):
    stacks, places = step_through(jvmscope, launch, jdk, mode, flags)
    classes = {frame["class"] for stack in stacks for frame in java_frames(stack)}
    sites = CallSites(jdk, programs.classes("Tour"), classes)
    faults = [f"{top_of(it)}: {fault}" for it in stacks if (fault := fault_of(it, sites))]
    assert not faults, "\n".join([f"{len(faults)} of {places} places", *faults[:30]])

    # A walk that skipped the tour's own frames altogether would pass the checks above.
    inside = ["slowRound" in {frame.get("method") for frame in stack["frames"]} for stack in stacks]
    assert [key for key, _ in itertools.groupby(inside)] == [False, True, False]
    assert places > 3000 and sites.checked > 500
    return {frame.get("function") for stack in stacks for frame in stack["frames"]}


@pytest.mark.release
@pytest.mark.jdks("17")
def test_optimized_code(jvmscope, launch, jdk):
    stubs = check_tour(jvmscope, launch, jdk, "optimized")
    assert {"I2C/C2I adapters", "vtable chunks", "UncommonTrapBlob", "ExceptionBlob"} <= stubs


# Each release's compilers, and each collector that has barriers of its own.
OTHER_CODE = [
    ("8", "baseline", "parallel"),
    ("8", "optimized", "g1"),
    ("11", "optimized", "z"),
    ("17", "baseline", "shenandoah"),
    ("21", "baseline", "z-generational"),
    ("21", "optimized", "shenandoah"),
    ("20", "baseline", "z"),
    ("22", "optimized", "g1"),
    ("23", "optimized", "z-generational"),
    ("24", "baseline", "g1"),
    ("25", "baseline", "g1"),
    ("25", "optimized", "z-generational"),
]


@pytest.mark.full
@pytest.mark.parametrize(
    "jdk, tier, collector",
    [jdk_param(BY_NAME[name], *rest, suffix="-" + "-".join(rest)) for name, *rest in OTHER_CODE],
)
def test_other_releases_and_collectors(jvmscope, launch, jdk, tier, collector):
    check_tour(jvmscope, launch, jdk, tier, jdk.collector(collector))
