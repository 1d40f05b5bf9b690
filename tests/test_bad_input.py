"""Each kind of bad input gets its own message, with the cause and the remedy."""

import ctypes
import mmap
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from support.jdks import DEBIAN
from support.product import NO_ANSWER, PARTIAL, USAGE, frame_named, locals_of, thread_named

E_MACHINE_OFFSET = 18
EM_AARCH64, EM_RISCV = 183, 243
PR_CAPBSET_DROP = 24
CAP_SYS_PTRACE = 19
libc = ctypes.CDLL(None)


def assert_refused(jvmscope, *arguments, cause, remedy, **options):
    result = jvmscope.run("stack", *arguments, expect=NO_ANSWER, **options)
    assert result.stdout == ""
    assert re.search(cause, result.stderr, re.IGNORECASE), result.stderr
    assert re.search(remedy, result.stderr, re.IGNORECASE), result.stderr


def test_missing_file(jvmscope, tmp_path):
    assert_refused(jvmscope, tmp_path / "absent", cause="absent.*no such file", remedy="pid")


@pytest.mark.parametrize(
    "content, cause, remedy",
    [
        pytest.param(b"", "empty, not a core", "ulimit -c", id="empty"),
        pytest.param(b"some text\n" * 100, "not a core", "gcore", id="text"),
        pytest.param(b"\x7fELF", "truncated", "whole copy", id="only-the-magic"),
    ],
)
def test_file_that_is_no_core(jvmscope, tmp_path, content, cause, remedy):
    (tmp_path / "file").write_bytes(content)
    assert_refused(jvmscope, tmp_path / "file", cause=cause, remedy=remedy)


def test_executable_instead_of_a_core(jvmscope):
    assert_refused(jvmscope, DEBIAN.tool("java"), cause="not a core", remedy="gcore")


def test_process_without_a_jvm(jvmscope, launch, source):
    process = launch.command(DEBIAN, ["sh", "-c", "echo READY; read line"])
    process.wait_ready()
    assert_refused(jvmscope, process.target(source), cause="no JVM", remedy="gdb|java")


def test_process_that_has_gone(jvmscope):
    never_a_pid = int(Path("/proc/sys/kernel/pid_max").read_text())
    assert_refused(jvmscope, never_a_pid, cause="no such process", remedy="pgrep")


def core_as_of(machine, jvm):
    core = jvm.core()
    with core.open("r+b") as file:
        file.seek(E_MACHINE_OFFSET)
        file.write(struct.pack("<H", machine))
    return core


@pytest.mark.jdks("8", "openj9")
def test_jvms_that_are_not_read_on_aarch64(jvmscope, launch, jdk):
    core = core_as_of(EM_AARCH64, launch(jdk, "Sleeper"))
    cause = "jdk 8, and on aarch64" if jdk.is_hotspot else "openj9 on aarch64"
    assert_refused(jvmscope, core, cause=cause, remedy="newer jvmscope|jdmpview")


def test_core_of_another_cpu(jvmscope, launch):
    core = core_as_of(EM_RISCV, launch(DEBIAN, "Sleeper"))
    assert_refused(jvmscope, core, cause="risc-v.*only x86-64 and aarch64", remedy="jhsdb")


def test_truncated_core_is_not_blamed_on_its_libraries(jvmscope, launch):
    core = launch(DEBIAN, "Sleeper").core()
    os.truncate(core, 2**20)
    result = jvmscope.run("stack", core, expect=(NO_ANSWER, PARTIAL))
    assert re.search("is truncated.*ulimit -c", result.stderr)
    assert "--lib-path" not in result.stderr


def test_denied_attach(jvmscope, launch):
    jvm = launch(DEBIAN, "Undumpable", jni=["undumpable"])

    def give_up_privilege():
        libc.prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE, 0, 0, 0)

    assert_refused(
        jvmscope,
        jvm.pid,
        cause="cannot attach.*(not dumpable|lack CAP_SYS_PTRACE)",
        remedy="use sudo|get CAP_SYS_PTRACE",
        preexec_fn=give_up_privilege,
    )


def test_unknown_thread(jvmscope, launch):
    jvm = launch(DEBIAN, "Sleeper")
    assert_refused(
        jvmscope, jvm.pid, "--thread", "nobody", cause="no thread.*nobody", remedy="give a name"
    )


def test_unknown_layout_names_the_missing_field(jvmscope, launch):
    core = launch(DEBIAN, "Sleeper").core()
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        places = [match.start() for match in re.finditer(b"_constMethod\0", memory)]
        for place in places:
            memory[place : place + len("_future")] = b"_future"
    assert places
    assert_refused(jvmscope, core, cause="Method::_constMethod", remedy="newer|report")


@pytest.mark.parametrize("arguments", [[], ["1", "2"], ["core", "--no-such-option"], ["--thread"]])
def test_usage(jvmscope, arguments):
    result = jvmscope.run("stack", *arguments, expect=USAGE)
    assert result.stdout == ""
    assert re.search("usage|--help", result.stderr, re.IGNORECASE)


def test_control_characters_never_reach_the_terminal(jvmscope, launch):
    jvm = launch(DEBIAN, "Hostile")
    command = jvmscope.command("stack", jvm.pid, "--locals")
    text = subprocess.check_output(command, env=jvmscope.env, timeout=60).decode()
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    assert len(re.findall(r'"a\\\w+\[2Jb\\\w+c\\\w+d\\\w+e\\\w+fé', text)) >= 2

    thread = thread_named(jvmscope.json("stack", jvm.pid, "--locals"), jvm.facts["text"])
    assert locals_of(frame_named(thread, "Hostile.hold"))["text"]["status"] == "live"
