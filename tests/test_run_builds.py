"""`run` around a build: forked JVMs, a runtime for JVMs alone, and leaks."""

import re
import shlex
from dataclasses import replace

import pytest

from support import programs
from support.jdks import DEBIAN
from support.jvm import java_command
from support.sanitizers import CLANG_ASAN, GCC_ASAN, GCC_UBSAN, java_trace, line_marked, stacks_in
from test_run_reports import crasher, run, screen_of  # noqa: F401

# ruff: noqa: F811
ENDED = re.compile(r"jvmscope: JVM \d+ ended with this report\n")
FATAL_UBSAN = replace(GCC_UBSAN, flags=("-fsanitize=undefined", "-fno-sanitize-recover=all"))


def forked(command):
    return [*java_command(DEBIAN, "Forker"), *command]


def leaker(jdk, *words):
    return [*java_command(jdk, "Leaker", jni=["leaker"]), *words]


@pytest.mark.jdks("17", "openj9")
def test_a_forks_crash_reaches_the_console(run, jdk):
    jvm = run(forked(crasher(jdk, "fault")))
    assert jvm.facts["status"] != "0"
    assert screen_of(jvm).startswith("SIGSEGV at 0x1234: ")


@pytest.mark.parametrize(
    ("build", "words", "env", "mark"),
    [
        (GCC_ASAN, ["allocate", "release", "read"], {}, "use after free"),
        (FATAL_UBSAN, ["overflow"], {}, "overflow"),
        (GCC_UBSAN, ["overflow"], {"UBSAN_OPTIONS": "halt_on_error=1"}, "overflow"),
    ],
    ids=["asan", "no-recover", "halt"],
)
def test_a_forks_fatal_report_reaches_the_console(run, build, words, env, mark):
    jvm = run(forked(build.java(DEBIAN, *words)), *build.preload, env=env)
    assert jvm.facts["status"] != "0"
    _, report = ENDED.split(jvm.stderr)
    stack = stacks_in(report)[0]
    assert stack[0].line == line_marked(mark)
    assert java_trace(stack)[0].startswith("Sanitized.inner:")
    assert report.splitlines()[-1].startswith("SUMMARY: ")


def test_a_fork_that_survives_its_report_is_left_to_its_tool(run):
    command = forked(GCC_ASAN.java(DEBIAN, "allocate", "release", "read"))
    jvm = run(command, *GCC_ASAN.preload, env={"ASAN_OPTIONS": "halt_on_error=0"})
    assert (jvm.facts["status"], jvm.stderr) == ("0", "")


def test_the_runtime_goes_only_into_jvms(run, jdk):
    # Under a JVM, under a shell: neither that shell nor this one has it, but the next JVM does.
    look = "/bin/grep -c libasan /proc/$$/maps /proc/$PPID/maps -h"
    bug = shlex.join(GCC_ASAN.java(jdk, "allocate", "release", "read"))
    inner = ["/bin/sh", "-c", f"{look} >inner; {bug}"]
    outer = f"/bin/grep -c libasan /proc/$$/maps >outer; {shlex.join(forked(inner))}"
    jvm = run(["/bin/sh", "-c", outer], *GCC_ASAN.preload)
    own, parents = (jvm.directory / "inner").read_text().split()
    assert ((jvm.directory / "outer").read_text(), own) == ("0\n", "0")
    assert int(parents) > 0
    assert "heap-use-after-free" in jvm.stderr


def test_a_launcher_of_ones_own_gets_the_runtime(run):
    classes = f"-Djava.class.path={programs.classes('Sanitized')}"
    libraries = f"-Djava.library.path={GCC_ASAN.library.parent}"
    launcher = [programs.executable("launcher"), DEBIAN.home / "lib/server/libjvm.so"]
    log = run([*launcher, classes, libraries, "read"], *GCC_ASAN.preload, expect=-6).stderr
    assert "does not come first" not in log and "Java_Sanitized_act" in log


def test_a_program_that_is_linked_to_asan_still_runs(run):
    program = programs.executable("refuse_call", ("-fsanitize=address",))
    assert run([program, "1000", "/bin/true"], "--leaks").stderr == ""


def check_leaks(run, jdk, options, status, *words, env=None):
    assert "Sanitizer" not in run(leaker(jdk, "0", *words), *options, env=env).stderr
    log = run(leaker(jdk, "3", *words), *options, env=env, expect=status).stderr
    (stack,) = stacks_in(log)
    assert (stack[1].function, stack[1].line) == ("Java_Leaker_allocate", 9)
    assert "231 byte(s) leaked in 3 allocation(s)" in log
    assert not ENDED.search(log)


def test_a_librarys_leaks_and_none_of_the_jvms(run, jdk):
    check_leaks(run, jdk, ["--leaks"], 23)


@pytest.mark.full
@pytest.mark.parametrize("build", [GCC_ASAN, CLANG_ASAN], ids=["gcc", "clang"])
@pytest.mark.parametrize("words", [[], ["exit"]], ids=["return", "exit"])
def test_leaks_with_asan(run, jdk, build, words):
    env = {"ASAN_OPTIONS": "exitcode=42"}
    check_leaks(run, jdk, ["--leaks", *build.preload], 42, *words, env=env)


def test_the_sanitizers_own_option_asks_for_leaks_too(run):
    env = {"ASAN_OPTIONS": "detect_leaks=1:exitcode=42"}
    check_leaks(run, DEBIAN, GCC_ASAN.preload, 42, env=env)
    assert run(leaker(DEBIAN, "3"), *GCC_ASAN.preload).stderr == ""


def test_a_forks_leak_reaches_the_console_and_the_users_suppressions_hold(run, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    env = {"TMPDIR": str(temporary)}
    jvm = run(forked(leaker(DEBIAN, "3")), "--leaks", env=env)
    assert "231 byte(s) leaked" in ENDED.split(jvm.stderr)[1]
    (own := tmp_path / "my own").write_text("leak:Java_Leaker_allocate")
    env["LSAN_OPTIONS"] = f"suppressions='{own}'"
    assert run(leaker(DEBIAN, "3"), "--leaks", env=env).stderr == ""
    assert not list(temporary.iterdir())


def test_no_place_for_the_suppressions(run):
    jvm = run(["/bin/true"], "--leaks", env={"TMPDIR": "/dev/null"}, expect=126)
    assert "check TMPDIR" in jvm.stderr
