"""Crashes in code that nobody can name. The truth is the registers in the VM's own report."""

import re

import pytest

from support.damage import overwrite
from support.product import PARTIAL, frame_name

pytestmark = pytest.mark.kernel_core

FREED = "freed or unused code"


def die(launch, jdk, program, how, **options):
    """The core, and the registers at the fault."""
    if jdk.is_hotspot:
        jvm = launch(jdk, program, how, **options)
        jvm.resume()
        core = jvm.crash_core()
        report = (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text(errors="replace")
    else:
        jvm = launch(jdk, program, how, flags=["-Xdump:system:events=gpf"], **options)
        jvm.resume()
        jvm.read_to_end()
        jvm.process.wait()
        core, report = jvm.dumps("System")[0], jvm.stderr
    logged = re.findall(r"\b(R[0-9A-Z]{1,2}) ?=(?:0x)?([0-9a-fA-F]{16})", report)
    return core, {name.lower(): int(value, 16) for name, value in reversed(logged)}


def assert_at_the_fault(crash, registers):
    assert crash["kind"] == "fault"
    assert len(registers) == 17
    assert {name: int(crash["registers"][name], 16) for name in registers} == registers
    assert int(crash["thread"]["frames"][0]["pc"], 16) == registers["rip"]
    current = [line for line in crash.get("code", []) if line.get("current")]
    assert all(int(line["address"], 16) == registers["rip"] for line in current)
    return [line["text"] for line in current]


def names(crash):
    return [frame_name(frame) for frame in crash["thread"]["frames"]]


@pytest.mark.jdks("17", "openj9")
@pytest.mark.parametrize("where", ["unmapped", "data", "unknown"])
def test_call_out_of_all_known_code(jvmscope, launch, jdk, where):
    core, registers = die(launch, jdk, "Jumper", where, jni=["jumper"])
    crash = jvmscope.json("crash", core)
    assert assert_at_the_fault(crash, registers) == (["ud2"] if where == "unknown" else [])
    assert names(crash)[:3] == ["", "call", "Java_Jumper_jump"]
    assert "Jumper.jump" in names(crash)


@pytest.mark.jdks("8", "17", "25")
def test_call_into_unused_code_cache(jvmscope, launch, jdk):
    core, registers = die(launch, jdk, "Jumper", "unused", jni=["jumper"])
    crash = jvmscope.json("crash", core)
    assert assert_at_the_fault(crash, registers) == ["ud2"]
    assert names(crash)[:4] == [FREED, "call", "Java_Jumper_jump", "Jumper.jump"]


@pytest.mark.jdks("17")
def test_jump_into_the_interpreter_with_no_frame(jvmscope, launch, jdk):
    core, registers = die(launch, jdk, "Jumper", "frameless", jni=["jumper"], mode="interpreted")
    crash = jvmscope.json("crash", core, expect=PARTIAL)
    assert assert_at_the_fault(crash, registers)


@pytest.mark.jdks("17")
def test_code_whose_record_is_damaged_is_not_called_freed(jvmscope, launch, jdk):
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=2000"]
    core, registers = die(launch, jdk, "Crasher", "unsafe", jni=["crasher"], flags=flags)
    listing = jvmscope.run("disasm", core, hex(registers["rip"])).stdout
    entry = int(re.findall(r"^\W*(0x[0-9a-f]+)", listing, re.MULTILINE)[0], 16)
    header_size = 512  # with the relocations of so small a method
    overwrite(core, entry - header_size, b"\x7f" * header_size)
    crash = jvmscope.json("crash", core, expect=PARTIAL)
    assert_at_the_fault(crash, registers)
    assert names(crash)[0] == "generated code"
    assert "record cannot be read" in crash["thread"]["stopped_because"]


@pytest.mark.jdks("25")
def test_freed_upcall_stub(jvmscope, launch, jdk):
    core, registers = die(launch, jdk, "Foreign", "upcall", mode="interpreted")
    crash = jvmscope.json("crash", core)
    assert assert_at_the_fault(crash, registers)
    order = [FREED, "Foreign.sort", "Foreign.sortWithFreedComparator", "Foreign.main"]
    assert [name for name in names(crash) if name in order] == order
    assert any("qsort" in name for name in names(crash))


@pytest.mark.jdks("25", "openj9")
def test_the_screen_reaches_the_programs_own_frame(jvmscope, launch, jdk):
    core, _ = die(launch, jdk, "Foreign", "segment")
    assert names(jvmscope.json("crash", core)).index("Foreign.peek") > 8
    text = jvmscope.run("crash", core).stdout
    assert re.search(r"#\d+ +interpreted +Foreign\.peek\(", text)
    assert len(text.splitlines()) < 60
