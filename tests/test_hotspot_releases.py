"""Releases and vendors' builds that cannot be run, imitated by editing a real JVM's tables."""

import os
import subprocess
import sys

import pytest

from support import heaps
from support.jdks import DEBIAN
from support.paths import ROOT
from support.product import NO_ANSWER, frame_named, java_frames, locals_of
from support.tables import Tables

PARTS = {"first": "11", "second": "12", "b": "13", "l": "14", "i": "15", "s": "16", "o": '"word"'}


def dissolved_fields(jvmscope, target):
    frame = frame_named(jvmscope.thread(target, "holder"), "Dissolved.hold")
    fields = locals_of(frame)["parts"]["scalar_replaced"]["fields"]
    return {field["name"]: field["value"] for field in fields}


@pytest.mark.jdks(vm="hotspot")
def test_fields_of_a_scalar_replaced_object(jvmscope, launch, jdk):
    assert dissolved_fields(jvmscope, launch(jdk, "Dissolved", mode="optimized").pid) == PARTS


def test_rows_that_vendors_backport_decide_no_format(jvmscope, launch):
    tables = Tables(launch(DEBIAN, "Dissolved", mode="optimized"))
    tables.rename("markWord::max_age", "markWord::klass_shift")  # as Corretto 17 has
    tables.set("markWord::max_age", 32)
    assert dissolved_fields(jvmscope, tables.core) == PARTS
    tables.rename("PrintVMOptions", "ReduceAllocationMerges")  # as Microsoft's 17.0.6 has
    assert dissolved_fields(jvmscope, tables.core) == PARTS


@pytest.mark.jdks("25")
def test_objects_with_a_root_flag_need_no_flag_of_c2(jvmscope, launch, jdk):
    tables = Tables(launch(jdk, "Dissolved", mode="optimized"))
    tables.remove("ReduceAllocationMerges")
    assert dissolved_fields(jvmscope, tables.core) == PARTS


def make_26(tables):
    tables.set_version("26.0.1+8")
    tables.rename("nmethod::_deopt_handler_offset", "nmethod::_deopt_handler_entry_offset")
    tables.remove("nmethod::_deopt_mh_handler_offset", "ObjectMonitor::_stack_locker")
    tables.remove("LockingMode")


def make_27(tables):
    make_26(tables)
    tables.set_version("27+30")
    tables.rename("Klass::_access_flags", "InstanceKlass::_access_flags")
    tables.rename("oopDesc::_metadata._compressed_klass", "oopDesc::_compressed_klass")
    tables.remove("oopDesc::_metadata._klass", "UseCompressedClassPointers", "UseJVMCICompiler")
    tables.remove("ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch")
    profile = (name for name in tables.rows if name.startswith("MethodData::"))
    tables.remove(*(name for name in profile if name != "MethodData::_method"))


def answers(jvmscope, core):
    return {
        "threads": jvmscope.json("stack", core, "--locals")["threads"],
        "locks": jvmscope.json("locks", core)["locks"],
        "deadlocks": jvmscope.json("locks", core)["deadlocks"],
    }


@pytest.mark.jdks("25")
@pytest.mark.parametrize(
    "make, program, flags",
    [
        (make_26, ["Frames"], []),
        (make_26, ["Locking", "calm", "deadlocks"], []),
        (make_27, ["Locking", "calm", "deadlocks"], []),
        (make_27, ["Locking", "calm", "deadlocks"], ["-XX:+UseCompactObjectHeaders"]),
    ],
    ids=["26-frames", "26-locks", "27-locks", "27-compact"],
)
def test_tables_of_later_releases(jvmscope, launch, jdk, make, program, flags):
    tables = Tables(launch(jdk, *program, mode="optimized", flags=flags))
    truth = answers(jvmscope, tables.core)
    frames = [frame for thread in truth["threads"] for frame in java_frames(thread)]
    assert truth["deadlocks"] or any(frame.get("deoptimized") for frame in frames)
    make(tables)
    assert answers(jvmscope, tables.core) == truth


@pytest.mark.jdks("25")
def test_heap_and_counters_without_the_rows_that_27_lacks(jvmscope, launch, jdk):
    jvm = launch(jdk, "Dissolved", flags=["-Xbatch"])
    tables = Tables(jvm)
    (before,) = jvmscope.json("jit", tables.core, "Dissolved.hold")["methods"]
    assert before["invocations"] > 0
    make_27(tables)
    (after,) = jvmscope.json("jit", tables.core, "Dissolved.hold")["methods"]
    assert "invocations" not in after
    assert after["level"] == before["level"]
    histogram = jvmscope.json("histo", tables.core)
    assert not histogram["includes_garbage"]
    assert heaps.our_histogram(histogram)["java.lang.ThreadGroup"][0] >= 2


@pytest.mark.jdks("25")
def test_c2_has_no_exception_handler_from_26(jvmscope, launch, jdk):
    tables = Tables(launch(jdk, "Dissolved", mode="optimized"))
    before = jvmscope.run("disasm", tables.core, "Dissolved.hold").stdout
    assert "exception handler" in before
    assert "to Harness.pause in the interpreter" in before
    # Each compiled method's record is pointed at a field that holds -1, its want of an OSR entry.
    make_26(tables)
    tables.set("nmethod::_exception_offset", tables.rows["nmethod::_entry_bci"].value)
    after = jvmscope.run("disasm", tables.core, "Dissolved.hold").stdout
    assert "exception handler" not in after
    assert "to Harness.pause in the interpreter" in after


@pytest.mark.jdks("25")
def test_a_flag_that_is_gone_for_no_known_reason_is_refused(jvmscope, launch, jdk):
    tables = Tables(launch(jdk, "Sleeper"))
    for flag in (
        *("UseCompressedOops", "UseCompressedClassPointers", "UseCompactObjectHeaders"),
        *("ObjectAlignmentInBytes", "LockingMode", "UseObjectMonitorTable"),
    ):
        with tables.restored():
            tables.remove(flag)
            said = jvmscope.run("stack", tables.core, expect=NO_ANSWER).stderr
            assert f"lacks the flag {flag}" in said


def test_jdk_7_is_refused_by_name(jvmscope, launch):
    tables = Tables(launch(DEBIAN, "Sleeper"))
    tables.set_version("24.161-b01")
    tables.rename("CodeCache::_heaps", "CodeCache::_heap")
    assert "JDK 7 or older" in jvmscope.run("stack", tables.core, expect=NO_ANSWER).stderr


def test_a_run_that_requires_its_jdks_fails_without_them(tmp_path):
    command = [sys.executable, "-m", "pytest", "--collect-only", "tests/test_fields.py"]
    options = {"cwd": ROOT, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, "text": True}
    subprocess.run(command, check=True, capture_output=True, **options)
    result = subprocess.run([*command, "--require-jdks"], capture_output=True, **options)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "no JDK 8" in result.stderr
    assert "no JDK 22" not in result.stderr
