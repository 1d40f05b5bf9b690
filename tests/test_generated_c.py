"""The variables of generated C programs, against their known values and against gdb."""

import re
import subprocess

import pytest

from support.c_generator import Program
from support.findings import target_of
from support.gdb import Gdb, target_arguments
from support.jdks import DEBIAN

BUILDS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]
OTHER_FORMS = [
    "gcc -O2 -gdwarf-4",
    "gcc -O3 -gz",
    "gcc -O2 -flto",
    "gcc -Og",
    "clang -Os -gdwarf-4",
]
SHOWN_BY_GDB = """
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame = gdb.newest_frame()
    while frame and frame.level() < 40:
        block = frame.block() if (frame.name() or " ")[1:].isdigit() else None
        while block:
            for symbol in block:
                try:
                    print("shown", symbol.name, symbol.value(frame))
                except gdb.error:
                    pass
            block = None if block.function else block.superblock
        frame = frame.older()
"""


def start(launch, jdk, directory, build, program):
    compiler, *flags = build.split()
    compiler = jdk.cpu.compiler if compiler == "gcc" else compiler
    (directory / "generated.c").write_text(program.source)
    command = [compiler, "-g", *flags, "-w", "-shared", "-fPIC", "generated.c", "-o", "lib.so"]
    subprocess.run(command, cwd=directory, check=True)
    return launch(jdk, "Generated", directory / "lib.so")


def variables(jvmscope, target):
    answer = jvmscope.json("stack", target, "--locals", native_values=True)
    frames = (it for thread in answer["threads"] for it in thread["frames"])
    functions = (it for frame in frames for it in (frame, *frame.get("inlined", ())))
    found = (it for function in functions for it in function.get("locals", ()))
    return {it["name"]: it for it in found if re.fullmatch(r"v\d+", it["name"])}


def is_right(text, truth):
    if isinstance(truth, float):
        return float(text.removesuffix("f")) == pytest.approx(truth, rel=1e-7, abs=0)
    if text.startswith("0x"):
        return text.endswith(f' "{truth}"')
    pattern = re.escape(text).replace(re.escape("<optimized out>"), r"-?\d+")
    return re.fullmatch(pattern, str(truth))


def right_names(found, program):
    known = {name: it["value"] for name, it in found.items() if it["status"] in ("live", "entry")}
    wrong = {
        n: (it, program.truth[n]) for n, it in known.items() if not is_right(it, program.truth[n])
    }
    assert not wrong
    return set(known)


@pytest.mark.parametrize(
    "build", [*BUILDS, *(pytest.param(it, marks=pytest.mark.full) for it in OTHER_FORMS)]
)
def test_values_are_right_and_as_many_as_gdbs(jvmscope, launch, tmp_path, build, full):
    program = Program(seed=len(build), threads=60 if full else 6, depth=12)
    jvm = start(launch, DEBIAN, tmp_path, build, program)
    right_names(variables(jvmscope, jvm.pid), program)
    capture = target_of(jvmscope, jvm, "capture")
    found = variables(jvmscope, jvm.core())
    vouched = right_names(found, program)
    ours = {name for name, it in found.items() if "value" in it}
    (tmp_path / "shown.py").write_text(SHOWN_BY_GDB)
    (output,) = Gdb(jvmscope, plugin=False).batch(
        target_arguments(jvm, "core"), f"source {tmp_path}/shown.py"
    )
    shown = dict(re.findall(r"^shown (v\d+) ([^<\n]*?)(?: '.*')?$", output, re.MULTILINE))
    # gdb takes a register that a call has overwritten for the caller's, and then shows garbage.
    theirs = {name for name, text in shown.items() if is_right(text, program.truth[name])}
    print(
        f"variables: {len(program.truth)}; gdb shows {len(shown)}, {len(theirs)} rightly;",
        f"we show {len(ours & theirs)} of those, {len(ours)} in all, {len(vouched)} not stale,",
        f"{sum(not is_right(found[name]['value'], program.truth[name]) for name in ours)} wrong",
    )
    assert len(theirs) > len(program.truth) / 4 and len(vouched) > len(ours) / 2
    assert len(ours & theirs) >= 0.95 * len(theirs), theirs - ours
    (tmp_path / "lib.so").unlink()
    kept = variables(jvmscope, capture)
    assert [(found[name], kept[name]) for name in vouched ^ right_names(kept, program)] == []


@pytest.mark.full
@pytest.mark.parametrize("build", BUILDS[:2])
def test_on_each_jvm(jvmscope, launch, tmp_path, jdk, build):
    program = Program(seed=7, threads=6, depth=12)
    jvm = start(launch, jdk, tmp_path, build, program)
    assert len(right_names(variables(jvmscope, jvm.core()), program)) > len(program.truth) / 3
