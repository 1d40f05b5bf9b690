"""An untested release gets a self-check of the decoders: then a warning, or a refusal."""

import os
import re
import struct
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import damage, jdks
from support.gdb import target_arguments
from support.jvm import PATIENCE_SECONDS, wait_for
from support.params import jdk_param
from support.product import NO_ANSWER, PARTIAL, WHOLE, checks_of, frame_named, locals_of
from support.sanitizers import GCC_UBSAN
from support.tables import WORD, Tables

NEVER_TESTED = "never tested"
# Untested releases whose formats are those of a tested one.
NEIGHBOURS = {17: 18, 25: 26}


def pose_as_untested(jvm, surely=True):
    """Edits a live JVM's version, which it only reports, wherever it is in its memory."""
    if jvm.jdk.is_hotspot:
        old, new = rb"\b%d(?=\.0\.\d)" % jvm.jdk.version, b"%d" % NEIGHBOURS[jvm.jdk.version]
    else:
        old, new = rb"0\.\d\d\.(?=\d)", b"0.99."
    places = 0
    with Path(f"/proc/{jvm.pid}/mem").open("r+b", buffering=0) as memory:
        for line in Path(f"/proc/{jvm.pid}/maps").read_text().splitlines():
            span, mode, *_, name = line.split()
            start, end = (int(it, 16) for it in span.split("-"))
            if mode[0] == "r" and (
                name.endswith("/libjvm.so") if jvm.jdk.is_hotspot else mode[1] == "w"
            ):
                memory.seek(start)
                for match in re.finditer(old, memory.read(end - start)):
                    memory.seek(start + match.start())
                    places += memory.write(new)
    assert places or not surely


def warning_of(jvmscope, *command, expect=WHOLE):
    result = jvmscope.run(*command, expect=expect)
    (line,) = (line for line in result.stderr.splitlines() if NEVER_TESTED in line)
    return line


def test_a_tested_release_gets_no_warning(jvmscope, launch, jdk):
    assert NEVER_TESTED not in jvmscope.run("stack", launch(jdk, "Sleeper").pid).stderr


@pytest.mark.jdks("17", "25", "openj9")
def test_an_untested_release_is_answered_with_a_warning(jvmscope, launch, jdk, source):
    jvm = launch(jdk, "Sleeper")
    pose_as_untested(jvm)
    target = jvm.target(source)
    for command in ("stack", "info", "histo", "locks"):
        assert warning_of(jvmscope, command, target).endswith("self-check passed")
    assert any(NEVER_TESTED in it for it in jvmscope.json("stack", target)["warnings"])
    frame = frame_named(jvmscope.thread(target, "worker"), "Sleeper.work")
    assert locals_of(frame)["n"]["value"] == jvm.facts["n"]


def test_gdb_warns_once(gdb, launch):
    jvm = launch(jdks.DEBIAN, "Sleeper")
    pose_as_untested(jvm)
    command = gdb.command("-batch", "-ex", "thread apply all bt", *target_arguments(jvm, "core"))
    result = subprocess.run(command, env=gdb.env, capture_output=True, text=True, check=True)
    assert "Sleeper.work" in result.stdout
    assert result.stderr.count(NEVER_TESTED) == 1


def test_a_sanitizers_report_has_the_warning(jvmscope, launch):
    held = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"]
    java = GCC_UBSAN.java(jdks.DEBIAN, "overflow", flags=held)
    run = launch.command(jdks.DEBIAN, jvmscope.command("run", "--", *java))
    wait_for(lambda: list(run.directory.glob("vm.paused.*")), "the JVM to be held")
    (latch,) = run.directory.glob("vm.paused.*")
    pose_as_untested(SimpleNamespace(jdk=jdks.DEBIAN, pid=latch.suffix[1:]))
    latch.unlink()
    run.read_to_end()
    assert run.process.wait() == 0
    assert run.stderr.count(NEVER_TESTED) == 1


def swap(first, second):
    def edit(tables):
        tables.set(first, tables.rows[second].value)
        tables.set(second, tables.rows[first].value)

    return edit


MISREADINGS = {
    "the class java.lang.": lambda it: it.set(
        "Klass::_access_flags", it.rows["Klass::_name"].value
    ),
    "the table of fields of": lambda it: it.set(
        "Array<u1>::_data", it.rows["Array<u1>::_data"].value + 2
    ),
    "the (method|bytecode of) java.lang.": swap(
        "ConstMethod::_code_size", "ConstMethod::_max_locals"
    ),
    "a constant of java.lang.": lambda it: it.set("ConstantPoolCacheEntry", 16),
    "the serialVersionUID of": lambda it: it.store("UseCompressedClassPointers", b"\0"),
    "the outermost thread group": lambda it: it.store("UseCompressedOops", b"\0"),
    "the Class object of": lambda it: it.store(
        "java_lang_Class::_klass_offset", struct.pack("<I", 0)
    ),
    "the Java stack of": swap("JavaFrameAnchor::_last_Java_fp", "JavaFrameAnchor::_last_Java_sp"),
}


def test_a_failed_check_refuses_and_names_what_failed(jvmscope, launch):
    tables = Tables(launch(jdks.DEBIAN, "Sleeper"))
    tables.set_version("18.0.2+9")
    for what, edit in MISREADINGS.items():
        with tables.restored():
            edit(tables)
            result = jvmscope.run("stack", tables.core, expect=NO_ANSWER)
            assert re.search(f"18.0.2.*fails its self-check: .*{what}.*report", result.stderr)
            assert not result.stdout
    edit(tables)
    assert "fails its self-check" in checks_of(jvmscope, tables.core)["jvm"]["detail"]
    jvmscope.run("capture", tables.core, "-o", tables.core.with_name("out"), expect=NO_ANSWER)


def test_wrong_line_tables_are_refused(jvmscope, launch):
    tables = Tables(launch(jdks.DEBIAN, "Sleeper"))
    tables.set_version("18.0.2+9")

    def follow(address, name):
        return WORD.unpack(tables.read(address + tables.rows[name].value))[0]

    klass = follow(0, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]")
    method = follow(follow(klass, "InstanceKlass::_methods"), "Array<Klass*>::_data")
    const = follow(method, "Method::_constMethod")
    code_size = follow(const, "ConstMethod::_code_size") % 2**16
    table = const + tables.rows["ConstMethod"].value + code_size
    assert tables.read(table, 2) == b"\xff\0"  # its first line is far from 0, and begins at bci 0
    tables.write(table + 1, b"\1")  # as JDK 20 began to write that 0
    said = jvmscope.run("stack", tables.core, expect=NO_ANSWER).stderr
    assert "the line table of java.lang.Object.<init> is misread" in said


@pytest.mark.jdks("17", "openj9")
def test_a_refused_jvm_runs_on(jvmscope, launch, jdk):
    jvm = launch(jdk, "Sleeper")
    pose_as_untested(jvm)
    value = jvmscope.json("print", jvm.pid, "java.lang.String.serialVersionUID")
    with Path(f"/proc/{jvm.pid}/mem").open("r+b", buffering=0) as memory:
        memory.seek(int(value["location"], 16))
        memory.write(WORD.pack(0))
    said = jvmscope.run("stack", jvm.pid, expect=NO_ANSWER).stderr
    assert "the serialVersionUID of java.lang.String is misread" in said
    assert not set(jvm.thread_states().values()) & {"t", "T"}


@pytest.mark.jdks("17", "25", "openj9")
def test_memory_that_is_merely_absent_is_no_failure(jvmscope, launch, jdk):
    jvm = launch(jdk, "Sleeper")
    pose_as_untested(jvm)
    core, some = jvm.core(), (WHOLE, PARTIAL)
    for number, options in enumerate([[], ["--depth", 0], ["--redact"], ["--heap"]]):
        capture = core.with_name(f"capture-{number}")
        jvmscope.run("capture", core, "-o", capture, *options)
        assert "fails" not in warning_of(jvmscope, "stack", capture)
    thread = jvmscope.thread(core, "worker")
    damage.cut_segment(core, int(thread["address"], 16) & -(2**20))
    assert "fails" not in warning_of(jvmscope, "stack", core, expect=some)
    size = core.stat().st_size
    for eighths in range(7, 0, -1):
        os.truncate(core, size * eighths // 8)
        assert "fails" not in jvmscope.run("stack", core, expect=(*some, NO_ANSWER)).stderr


def assert_not_refused(jvmscope, jvm):
    """Gives the warning, if the JVM was far enough along for one."""
    said = jvmscope.run("stack", jvm.pid, expect=(WHOLE, PARTIAL)).stderr
    return next((line for line in said.splitlines() if NEVER_TESTED in line), "")


@pytest.mark.parametrize(
    "jdk, flags",
    [
        jdk_param(jdks.DEBIAN, ["-XX:+UseSerialGC"], suffix="-serial"),
        jdk_param(jdks.DEBIAN, ["-XX:+UseG1GC"], suffix="-g1", full=True),
        jdk_param(jdks.DEBIAN, ["-XX:+UseShenandoahGC"], suffix="-shenandoah", full=True),
        jdk_param(jdks.BY_NAME["25"], ["-XX:+UseZGC"], suffix="-z", full=True),
        jdk_param(jdks.OPENJ9, ["-Xcompactexplicitgc"]),
    ],
)
def test_a_collection_is_no_failure(jvmscope, launch, jdk, flags, full):
    jvm = launch(jdk, "Collecting", "full", flags=flags)
    pose_as_untested(jvm)
    for _ in range(60 if full else 8):
        assert re.search("passed$|moving objects$", assert_not_refused(jvmscope, jvm))


@pytest.mark.jdks("17", "openj9")
def test_a_jvm_that_is_starting_is_no_failure(jvmscope, launch, jdk, full):
    jvm, warning = launch(jdk, "Sleeper", wait=False), ""
    wait_for(lambda: len(jvm.thread_states()) > 1, "the JVM's own thread")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not warning.endswith("passed"):
        assert time.monotonic() < deadline, warning
        with jvm.stopped():
            pose_as_untested(jvm, surely=False)
            warning = assert_not_refused(jvmscope, jvm)
        time.sleep(0.001 if full else 0.01)
