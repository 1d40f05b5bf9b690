"""Each kind of crash, on real cores. The truth is in Crasher.java, crasher.c and the VM's log."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from support.jdks import ALL, DEBIAN
from support.jvm import wait_for
from support.params import jdk_param
from support.paths import PROGRAMS
from support.product import frame_name, java_frames

pytestmark = pytest.mark.kernel_core

FLAGS = ["-XX:+CrashOnOutOfMemoryError", "-XX:+UseSerialGC", "-Xss256k"]
FAULTING_LINE = next(
    number
    for number, line in enumerate((PROGRAMS / "crasher.c").read_text().splitlines(), 1)
    if "the faulting line" in line
)


@pytest.fixture
def die(launch):
    def die(jdk, how, flags=(), **options):
        jvm = launch(jdk, "Crasher", how, jni=["crasher"], flags=[*FLAGS, *flags], **options)
        jvm.resume()
        return jvm, jvm.crash_core()

    return die


def usually_on(*usual):
    """Runs a test on these releases of HotSpot, and under --full on all."""
    params = [jdk_param(jdk, full=not jdk.is_one_of(*usual)) for jdk in ALL if jdk.is_hotspot]
    return pytest.mark.parametrize("jdk", params)


def names(crash):
    return [frame_name(frame) for frame in crash["thread"]["frames"]]


def assert_victim(crash, *innermost_java_methods):
    thread = crash["thread"]
    assert (thread["name"], thread["complete"]) == ("victim", True)
    methods = [frame_name(frame) for frame in java_frames(thread)]
    expected = [*innermost_java_methods, "Crasher.die"]
    assert methods[: len(expected)] == expected
    assert methods[-1] == "java.lang.Thread.run"


def faulting_instruction(crash, jdk):
    (instruction,) = (line for line in crash["code"] if line.get("current"))
    pc = crash["registers"][jdk.cpu.pc]
    assert instruction["address"] == pc == crash["thread"]["frames"][0]["pc"]
    return instruction["text"]


def error_log(jvm):
    return (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text(errors="replace")


@usually_on("8", "17")
def test_jni_fault(jvmscope, die, jdk):
    jvm, core = die(jdk, "fault")
    assert jvm.process.returncode == -signal.SIGABRT
    crash = jvmscope.json("crash", core)
    assert (crash["kind"], crash["signal"], crash["fault_address"]) == (
        "fault",
        "SIGSEGV",
        "0x1234",
    )
    assert names(crash)[:2] == ["store", "Java_Crasher_writeTo"]
    assert crash["thread"]["frames"][0]["line"] == FAULTING_LINE
    assert_victim(crash, "Crasher.writeTo")
    assert re.fullmatch(jdk.cpu.store_through_first_argument, faulting_instruction(crash, jdk))

    logged = dict(re.findall(r"\b(R\w+) ?=(0x[0-9a-f]{16})", error_log(jvm)))
    assert len(logged) == jdk.cpu.logged_registers
    for name, value in logged.items():
        assert int(crash["registers"][jdk.cpu.from_error_log(name)], 16) == int(value, 16)
    assert "victim" in crash["register_details"][jdk.cpu.sp]["points_to"]

    text = jvmscope.run("crash", core).stdout
    assert text.startswith("SIGSEGV at 0x1234: ")
    assert crash["fingerprint"] in text


@usually_on("11", "17")
def test_jni_abort(jvmscope, die, jdk):
    crash = jvmscope.json("crash", die(jdk, "abort")[1])
    assert (crash["kind"], crash["signal"]) == ("abort", "SIGABRT")
    assert "fault_address" not in crash
    assert "message" not in crash
    assert names(crash)[:2] == ["abort", "Java_Crasher_abort"]
    assert_victim(crash, "Crasher.abort")


@usually_on("17", "25")
def test_unsafe_access_in_compiled_code(jvmscope, die, jdk):
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=2000"]
    crash = jvmscope.json("crash", die(jdk, "unsafe", flags)[1])
    assert (crash["kind"], crash["signal"], crash["fault_address"]) == (
        "fault",
        "SIGSEGV",
        "0x5678",
    )
    frames = crash["thread"]["frames"]
    physical = next(frame for frame in frames if frame["kind"] != "inlined")
    assert (frame_name(physical), physical["kind"]) == ("Crasher.peek", "compiled")
    assert frame_name(frames[frames.index(physical) + 1]) == "Crasher.die"
    assert crash["thread"]["complete"]
    register = re.search(r"\[(\w+)\]", faulting_instruction(crash, jdk))[1]
    assert crash["registers"][register] == "0x5678"


@usually_on("17", "21")
def test_native_stack_overflow(jvmscope, die, jdk):
    _, core = die(jdk, "overflow")
    crash = jvmscope.json("crash", core)
    assert (crash["kind"], crash["signal"]) == ("stack-overflow", "SIGSEGV")
    depth = names(crash).index("Java_Crasher_overflow")
    assert depth > 500
    assert set(names(crash)[:depth]) == {"ping", "pong"}
    assert_victim(crash, "Crasher.overflow")
    text = jvmscope.run("crash", core).stdout
    assert "Crasher.overflow" in text
    assert len(text.splitlines()) - jdk.cpu.logged_registers < 43


def stripped_libjvm(jdk, directory):
    """Options that make jvmscope read a copy of the VM that has no symbol table."""
    library = next(jdk.home.glob("**/server/libjvm.so"))
    copy = Path(shutil.copy(library, directory))
    # strip(1) would lay out some of these files anew; without section headers they stay as loaded.
    with copy.open("r+b") as file:
        for offset, size in ((0x28, 8), (0x3C, 4)):
            file.seek(offset)
            file.write(bytes(size))
    return ["--lib-path", directory]


@usually_on("8", "11", "17", "25")
def test_vm_fatal_error(jvmscope, die, jdk, tmp_path):
    jvm, core = die(jdk, "heap")
    for options in ([], stripped_libjvm(jdk, tmp_path)):
        crash = jvmscope.json("crash", core, *options)
        assert crash["kind"] == "vm-error"
        assert crash["message"] == "fatal error: OutOfMemory encountered: Java heap space"
        assert crash["source"].startswith("debug.cpp:")
        # JDK 8 leaves the place out of its log.
        assert jdk.version == 8 or f"{crash['source']})" in error_log(jvm)
        assert any("VMError" in name for name in names(crash)) == (not options)
        assert_victim(crash, "Crasher.exhaustHeap")


@usually_on("17", "21")
def test_jni_fatal_error(jvmscope, die, jdk, tmp_path):
    _, core = die(jdk, "fatal")
    for options in ([], stripped_libjvm(jdk, tmp_path)):
        crash = jvmscope.json("crash", core, *options)
        assert crash["kind"] == "vm-error"
        assert crash["message"] == "FATAL ERROR in native method: no fatal way out"
        assert_victim(crash, "Crasher.fatalError")


@pytest.mark.jdks("17")
def test_failed_assertion(jvmscope, die, jdk):
    jvm, core = die(jdk, "assert")
    crash = jvmscope.json("crash", core)
    assert crash["kind"] == "abort"
    assert "value == 4" in crash["message"]
    assert crash["message"] in jvm.stderr


@pytest.mark.jdks("17")
def test_call_through_null(jvmscope, die, jdk):
    crash = jvmscope.json("crash", die(jdk, "null-call")[1])
    assert (crash["fault_address"], crash["description"]) == (
        "0x0",
        "a call through a null pointer",
    )
    assert names(crash)[1] == "Java_Crasher_callNull"
    assert_victim(crash, "Crasher.callNull")


def test_division_by_zero(jvmscope, die):
    crash = jvmscope.json("crash", die(DEBIAN, "divide")[1])
    assert crash["signal"] == "SIGFPE"
    assert faulting_instruction(crash, DEBIAN).startswith("idiv")


def test_fingerprint_follows_the_bug_not_the_run(jvmscope, die):
    def crash(how, *flags):
        return jvmscope.json("crash", die(DEBIAN, how, flags)[1])

    first, again = crash("fault"), crash("fault", "-Xint", "-Xmx48m")
    assert first["registers"]["rip"] != again["registers"]["rip"]
    assert first["fingerprint"] == again["fingerprint"]
    overflows = {crash("overflow", f"-Xss{size}k")["fingerprint"] for size in (256, 260, 264)}
    assert len(overflows) == 1
    assert len({first["fingerprint"], crash("null-call")["fingerprint"], *overflows}) == 3


@usually_on("8", "17")
def test_no_crash(jvmscope, launch, jdk):
    jvm = launch(jdk, "Crasher", "fault", jni=["crasher"])
    running = jvmscope.json("crash", jvm.pid)
    assert (running["crashed"], running["kind"]) == (False, "none")
    killed = jvmscope.json("crash", jvm.core())
    assert (killed["crashed"], killed["killed_by"]) == (False, "SIGABRT")
    assert killed["sender"] == jvm.sender
    assert not {"signal", "thread", "fingerprint"} & (running.keys() | killed.keys())


def test_gcore_holds_no_crash(jvmscope, launch):
    jvm = launch(DEBIAN, "Crasher", "fault", jni=["crasher"], flags=FLAGS)
    assert jvmscope.run("crash", jvm.gcore()).stdout.startswith("No crash: ")


def test_segv_from_outside_is_no_fault(jvmscope, launch):
    jvm = launch(DEBIAN, "Crasher", "fault", jni=["crasher"], flags=FLAGS)
    jvm.process.send_signal(signal.SIGSEGV)
    jvm.process.wait()
    crash = jvmscope.json("crash", jvm.crash_core())
    assert (crash["crashed"], crash["killed_by"], crash["sender"]) == (
        False,
        "SIGSEGV",
        os.getpid(),
    )


@usually_on("8", "17")
def test_live_jvm_that_waits_in_its_error_handler(jvmscope, launch, jdk):
    jvm = launch(jdk, "Crasher", "fault", jni=["crasher"], flags=["-XX:+ShowMessageBoxOnError"])
    jvm.resume()
    wait_for(lambda: "Unexpected Error" in jvm.stderr, "the JVM's prompt")
    crash = jvmscope.json("crash", jvm.pid)
    assert (crash["signal"], crash["fault_address"]) == ("SIGSEGV", "0x1234")
    assert names(crash)[0] == "store"
