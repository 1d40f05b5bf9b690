"""Traps in `disasm` and `jit`, against the VM's compilation log and javap."""

import re
import subprocess
from collections import Counter
from itertools import pairwise

import pytest

from support import programs
from support.jdks import DEBIAN

SURPRISED = ("sign", "count", "element")
FLAGS = [
    *("-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=log"),
    "-XX:CompileCommand=quiet",
    *(f"-XX:CompileCommand=compileonly,Trapped::{name}" for name in (*SURPRISED, "steady")),
]
pytestmark = pytest.mark.jdks(vm="hotspot")


def elements(text):
    for tag, rest in re.findall(r"<(/?\w+)([^<>]*)>", text):
        attributes = dict(re.findall(r"(\w+)='([^']*)'", rest))
        if "reason" in attributes:
            attributes["reason"] = attributes["reason"].partition("_or_")[0]  # JVMCI's name for it
        yield tag, attributes


def planted(log):
    """The traps that C2's parser made in `steady`. Some are optimized away later."""
    task = re.findall(r"<task [^>]*Trapped steady.*?</task>", log, re.DOTALL)
    (task,) = (it for it in task if "<uncommon_trap" in it and "osr_bci" not in it)
    return {
        (it["reason"], it["action"], int(it["bci"]))
        for tag, it in elements(task)
        if tag == "uncommon_trap"
    }


def sprung(log):
    """The reason, action, method and bci of each trap that was taken."""
    return [
        (trap["reason"], trap["action"], place["method"].split()[1], int(place["bci"]))
        for (tag, trap), (_, place) in pairwise(elements(log))
        if tag == "uncommon_trap" and "thread" in trap and "Trapped" in place["method"]
    ]


def opcodes():
    command = [DEBIAN.tool("javap"), "-c", "-cp", programs.classes("Trapped"), "Trapped"]
    return {
        (re.search(r"(\w+)\(", part)[1], int(bci)): name
        for part in subprocess.check_output(command, text=True).split("\n\n")[1:]
        for bci, name in re.findall(r"(\d+): ([a-z]\w+)", part)
    }


def traps_in(jvmscope, target, name):
    code = jvmscope.json("disasm", target, f"Trapped.{name}")["code"]
    calls = [it for it in code if "UncommonTrapBlob" in it.get("comment", "") and "positions" in it]
    assert calls == [it for it in code if "trap" in it]
    return [{**it["trap"], **it["positions"][0]} for it in calls]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        pytest.param(["-XX:-TieredCompilation"], marks=pytest.mark.full),
        pytest.param(
            ["-XX:TypeProfileWidth=4", "-XX:TypeProfileLevel=222"], marks=pytest.mark.full
        ),
    ],
    ids=["default", "untiered", "wide"],
)
def test_traps_are_those_of_the_log(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Trapped", flags=[*FLAGS, *flags])
    steady = traps_in(jvmscope, jvm.pid, "steady")
    methods = {it: jvmscope.json("jit", jvm.pid, f"Trapped.{it}")["methods"][0] for it in SURPRISED}
    (calm,) = jvmscope.json("jit", jvm.pid, "Trapped.steady")["methods"]
    listing = jvmscope.run("disasm", jvm.pid, "Trapped.steady").stdout
    status = jvmscope.run("jit", jvm.pid, "Trapped.sign").stdout
    jvm.resume()
    assert jvm.process.wait() == 0
    log, names = (jvm.directory / "log").read_text(), opcodes()

    assert {(it["reason"], it["action"], it["bci"]) for it in steady} <= planted(log)
    for trap in steady:
        assert trap["bytecode"].split()[0] == names[trap["method"], trap["bci"]]
    taken = sprung(log)
    assert {name for _, _, name, _ in taken} == set(SURPRISED)
    # Inlined, the surprised methods have the same traps as they had on their own.
    shown = {(it["reason"], it["action"], it["method"], it["bci"]) for it in steady}
    assert {it for it in taken if it[2] != "element"} <= shown
    assert re.search(r"; trap: unstable_if, action reinterpret, at ifge \d+\n", listing)

    for name, method in methods.items():
        own = [(reason, bci) for reason, _, where, bci in taken if where == name]
        totals = Counter(reason for reason, _ in own)
        totals.update(["range_check"] * (name == "element"))  # the interpreter's exception too
        assert {it["reason"]: it["count"] for it in method["traps"]} == totals
        assert {(*it["reasons"], it["bci"]) for it in method["trap_sites"]} == set(own)
        for site in method["trap_sites"]:
            assert site["bytecode"].split()[0] == names[name, site["bci"]]
    assert re.search(r"at bci \d+, line 28: unstable_if in ifge \d+; code was thrown away", status)
    assert calm["traps"] == calm["trap_sites"] == []
