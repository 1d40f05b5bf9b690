"""A JVM that runs under gdb: its signals, breakpoints in native code, and the JIT at work."""

import re

import pytest

from support import jdks
from support.gdb import Gdb, Mi, backtrace
from support.jvm import java_command
from support.params import jdk_param
from support.paths import PROGRAMS

JVMS = ("17", "25", "openj9")
ROUNDS = 40
SIGNAL_CASES = [
    jdk_param(jdk, mode, suffix=f"-{mode}", full=jdk.name not in JVMS or mode == "interpreted")
    for jdk in jdks.ALL
    for mode in jdks.MODES
]


def signals(jdk, mode, end, rounds=ROUNDS, flags=()):
    command = java_command(jdk, "Signals", mode, inline=False, flags=flags, jni=["crasher"])
    return ["--args", *command, rounds, end]


def line_of(text):
    lines = (PROGRAMS / "Signals.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize("jdk, mode", SIGNAL_CASES)
def test_run_stops_once_at_the_real_fault(gdb, jdk, mode, tmp_path):
    counter = "catch signal SIGSEGV SIGFPE", "ignore 1 1000000"
    commands = *counter, "run", "bt", "jvm crash", "info breakpoints 1"
    *_, run, trace, crash, counted = gdb.batch(signals(jdk, mode, "fault"), *commands, cwd=tmp_path)
    assert f"caught {3 * ROUNDS + 2}\n" in run and "(signal SIGSEGV)" in run
    frames = backtrace(trace)
    assert (frames[0].name, frames[1].name) == ("store", "Java_Crasher_writeTo")
    java = [(frame.name, frame.line) for frame in frames if re.match(r"[A-Z]\w+\.\w", frame.name)]
    assert java == [
        ("Crasher.writeTo", 0),
        ("Signals.fault", line_of("Crasher.writeTo(address)")),
        ("Signals.main", line_of("fault(8)")),
    ]
    assert "SIGSEGV" in crash and "store" in crash
    # The optimizing compiler soon replaces a check that keeps failing, and OpenJ9's interpreter
    # tests for null.
    passed = int(re.search(r"already hit (\d+) time", counted)[1]) - 1
    assert passed >= {"baseline": ROUNDS, "optimized": 2}.get(mode, ROUNDS * jdk.is_hotspot)


@pytest.mark.jdks("17", "25")
def test_a_wild_access_in_compiled_code_is_no_null_check(gdb, jdk, tmp_path):
    command = java_command(jdk, "Signals", flags=["-Xbatch"], jni=["crasher"])
    run, trace = gdb.batch(["--args", *command, 0, "unsafe"], "run", "bt", cwd=tmp_path)
    assert "caught 2\n" in run and "(signal SIGSEGV)" in run
    frames = backtrace(trace)
    assert frames[0].level == 0 and "." in frames[0].name and not frames[0].file.endswith(".so")
    assert any(frame.name.startswith("Crasher.peek") for frame in frames)


@pytest.mark.jdks(*JVMS)
def test_breakpoint_finish_and_fault_through_mi(gdb, jvmscope, jdk, tmp_path):
    gdb = Gdb(jvmscope, gdb.program, agent=False)
    with Mi(gdb, *signals(jdk, "baseline", "fault", rounds=2), cwd=tmp_path) as mi:
        mi.command("-enable-frame-filters")
        assert mi.command("-break-insert -f Java_Crasher_divide")["bkpt"]["number"] == "1"
        mi.command("-exec-run")
        assert mi.wait_for_stop()["reason"] == "breakpoint-hit"
        names = [frame["func"] for frame in mi.command("-stack-list-frames")["stack"]]
        assert names[0] == "Java_Crasher_divide"
        assert names[names.index("Crasher.divide") + 1] == "Signals.main"
        mi.command("-exec-finish")
        assert mi.wait_for_stop()["return-value"] == "125"
        assert [frame["func"] for frame in mi.command("-stack-list-frames")["stack"]] == names[1:]

        mi.console("delete")  # which takes the plug-in's catchpoint too
        mi.command("-exec-continue")
        assert mi.wait_for_stop()["frame"]["func"] == "store"
        assert "caught 8" in mi.lines


@pytest.mark.jdks(*JVMS)
def test_compiling_names_the_method(gdb, jdk, tmp_path):
    function = "Compile::Optimize" if jdk.is_hotspot else "OMR::Compilation::compile"
    commands = "set breakpoint pending on", f"break {function}", "run", "jvm compiling"
    flags = ["-XX:CompileCommand=exclude,java.lang.Object::<init>"] if jdk.is_hotspot else []
    *_, said = gdb.batch(signals(jdk, "optimized", "exit", flags=flags), *commands, cwd=tmp_path)
    (own,) = (line for line in said.splitlines() if line.startswith("*"))
    tier = " with C2" if jdk.is_hotspot else " with hot"
    first_methods = (
        f"Signals.read(Signals$Box){tier} at Signals.java:{line_of('return box.content')}",
        f"Signals.lambda$main$0(Signals$Box){tier} at Signals.java:{line_of('read(box)')}",
        "Signals$$Lambda",
    )
    assert own.partition(" is compiling ")[2].startswith(first_methods), own
