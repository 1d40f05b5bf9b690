"""`run`: what sanitizer reports and crashes look like."""

import re
import shlex
import signal
from pathlib import Path

import pytest

from support import guest, programs
from support.jdks import ALL, DEBIAN
from support.jvm import java_command
from support.sanitizers import (
    CLANG_ASAN,
    CLANG_UBSAN,
    GCC_ASAN,
    GCC_STATIC_UBSAN,
    GCC_UBSAN,
    NO_UBSAN_JAVA,
    UBSAN_JAVA,
    Frame,
    java_trace,
    line_marked,
    stacks_in,
)

SYS_PTRACE, SYS_PROCESS_VM_READV, SYS_PIDFD_OPEN, SYS_PIDFD_GETFD = 101, 310, 434, 438
BOTH_VMS = pytest.mark.jdks("17", "openj9")


@pytest.fixture
def run(jvmscope, launch):
    """Runs a command under `jvmscope run` to its end. Its facts and stderr are in the result."""

    def run(command, *options, env=None, expect=0, refuse=None, answers=""):
        whole = jvmscope.command("run", *options, "--", *command)
        jdk = next((it for it in ALL if it.machine and str(it.tool("java")) == command[0]), DEBIAN)
        if refuse:
            whole = [programs.executable("refuse_call"), str(refuse), *whole]
        # LeakSanitizer, in a sanitized jvmscope, needs ptrace.
        own = {"ASAN_OPTIONS": "detect_leaks=0"} if refuse else {}
        if jdk.machine:
            whole = ["/bin/sh", "-c", 'ulimit -c 0; exec "$@"', "sh", guest.PRODUCT, *whole[1:]]
            own = guest.PRODUCT_ENV
        else:
            whole = ["prlimit", "--core=0", *whole]
        jvm = launch.command(jdk, whole, {**own, **(env or {})})
        jvm.process.stdin.write(answers.encode())
        jvm.read_to_end()
        assert jvm.process.wait() == expect, jvm.stderr
        return jvm

    return run


def check_stack(stack, jvm, action, mark):
    """The native frame's line is from its source, and the Java callers from Java's own trace."""
    native = next(frame for frame in stack if frame.file == "sanitized.c")
    assert native.line == line_marked(mark)
    assert Frame("Sanitized.act", "Sanitized.java", 0, "native-method") in stack
    assert java_trace(stack) == jvm.facts[action].split()


def test_callers_have_their_lines_and_the_program_finishes(run, jdk, mode):
    jvm = run(GCC_UBSAN.java(jdk, "warm", "overflow", "misalign", mode=mode))
    overflow, misaligned = stacks_in(jvm.stderr)
    check_stack(overflow, jvm, "overflow", "overflow")
    check_stack(misaligned, jvm, "misalign", "misaligned")
    assert overflow[:2] == [
        Frame("add", "sanitized.c", line_marked("overflow"), ""),
        Frame("Java_Sanitized_act", "sanitized.c", line_marked("calls add"), ""),
    ]
    kinds = [frame.kind for frame in overflow if re.search(r"\.(inner|outer)$", frame.function)]
    if mode == "interpreted":
        assert kinds == ["interpreted", "interpreted"]
    elif mode == "optimized" and jdk.is_hotspot:
        assert kinds == ["inlined", "compiled"]
    else:
        assert kinds[0] in ("inlined", "compiled")
    assert jvm.facts["finished"] == "true"
    assert "unknown module" not in jvm.stderr


def test_the_sanitizers_own_text_stays_in_order(run):
    log = run(GCC_UBSAN.java(DEBIAN, "misalign")).stderr
    assert re.fullmatch(
        r"\S+sanitized.c:\d+:\d+: runtime error: load of misaligned address .*\n"
        r"0x\w+: note: pointer points here\n.*\n +\^ *\n"
        r"(    #.*\n)+"
        r'    jvmscope: thread "main" tid \d+ RUNNABLE\n\n'
        r"SUMMARY: UndefinedBehaviorSanitizer: .*\n",
        log,
    ), log


@pytest.mark.parametrize(
    "options",
    [
        "print_stacktrace=1",
        "print_stacktrace=1:fast_unwind_on_fatal=1",
        "print_stacktrace=1:print_summary=0:symbolize=0",
        "print_summary=0",
        "color=always",
    ],
)
def test_one_stack_whatever_the_users_options(run, options):
    command = GCC_UBSAN.java(DEBIAN, "warm", "overflow", mode="optimized")
    jvm = run(command, env={"UBSAN_OPTIONS": options})
    (stack,) = stacks_in(jvm.stderr)
    check_stack(stack, jvm, "overflow", "overflow")
    assert [frame.function for frame in stack[:2]] == ["add", "Java_Sanitized_act"]
    assert "unknown module" not in jvm.stderr
    assert ("SUMMARY" in jvm.stderr) == ("print_summary=0" not in options)


@BOTH_VMS
@pytest.mark.parametrize("build", [CLANG_UBSAN, GCC_STATIC_UBSAN], ids=["clang", "gcc-static"])
def test_other_ubsan_runtimes(run, jdk, build):
    jvm = run(build.java(jdk, "overflow", "misalign"), *build.preload)
    overflow, misaligned = stacks_in(jvm.stderr)
    assert overflow[0].function == "add"
    check_stack(overflow, jvm, "overflow", "overflow")
    check_stack(misaligned, jvm, "misalign", "misaligned")


def test_a_runtime_in_the_executable(run):
    launcher = programs.executable("launcher", ("-g", "-fsanitize=undefined"), "clang")
    libjvm = DEBIAN.home / "lib/server/libjvm.so"
    classes = f"-Djava.class.path={programs.classes('Sanitized')}"
    libraries = f"-Djava.library.path={CLANG_UBSAN.library.parent}"
    jvm = run([launcher, libjvm, classes, libraries, "overflow"])
    (stack,) = stacks_in(jvm.stderr)
    assert (stack[0].function, stack[-1].kind) == ("add", "")
    check_stack(stack, jvm, "overflow", "overflow")


@BOTH_VMS
@pytest.mark.parametrize("build", [GCC_ASAN, CLANG_ASAN], ids=["gcc", "clang"])
def test_asan_reports_and_goes_on(run, jdk, build):
    command = build.java(jdk, "allocate", "release", "read", "copy")
    jvm = run(command, *build.preload_for(jdk), env={"ASAN_OPTIONS": "halt_on_error=0"})
    _, read, copy = jvm.stderr.split("ERROR: AddressSanitizer: heap-use-after-free")
    access, freed, allocated, *_ = stacks_in(read)
    check_stack(access, jvm, "read", "use after free")
    assert access[0].function == "Java_Sanitized_act"
    assert freed[1].line == line_marked("frees")
    assert allocated[1].line == line_marked("allocates")
    assert read.count("Java callers may be missing") >= 2
    through_interceptor = stacks_in(copy)[0]
    check_stack(through_interceptor, jvm, "copy", "copies")
    assert "memcpy" in through_interceptor[0].function
    assert "unknown module" not in jvm.stderr
    assert jvm.facts["finished"] == "true"


def test_a_fatal_report_keeps_its_exit_status(run):
    command = GCC_ASAN.java(DEBIAN, "allocate", "release", "read")
    jvm = run(command, *GCC_ASAN.preload, env={"ASAN_OPTIONS": "exitcode=42"}, expect=42)
    assert java_trace(stacks_in(jvm.stderr)[0])[0].startswith("Sanitized.inner:")
    assert jvm.stderr.endswith("ABORTING\n")


def test_past_stacks_get_the_names_that_can_be_known(run):
    # With frame pointers throughout, ASan records compiled and interpreted frames alike.
    flags = ["-XX:+PreserveFramePointer"]
    words = ("warm", "allocate", "release", "read")
    command = GCC_ASAN.java(DEBIAN, *words, mode="optimized", flags=flags)
    jvm = run(command, *GCC_ASAN.preload, env={"ASAN_OPTIONS": "halt_on_error=0"})
    freed = stacks_in(jvm.stderr)[1]
    assert [frame.kind for frame in freed[2:5]] == ["native-method", "inlined", "compiled"]
    assert java_trace(freed) == jvm.facts["release"].split()[:2]
    assert freed[5].function == "<Java method, not recorded> [interpreted]"


def test_asan_that_was_not_preloaded_gets_the_remedy(run):
    log = run(GCC_ASAN.java(DEBIAN, "read"), expect=1).stderr
    (runtime,) = re.findall(r"add `--preload (\S+)`", log)
    assert Path(runtime).samefile(GCC_ASAN.preload[1])


@BOTH_VMS
def test_locals(run, jdk):
    log = run(GCC_UBSAN.java(jdk, "overflow", mode="interpreted"), "--locals").stderr
    assert re.search(r'in Sanitized.inner.*\n {8}action = 1\n {8}word = "seven"\n    #', log), log


@BOTH_VMS
def test_many_reports_from_many_threads(run, jdk):
    log = run(GCC_UBSAN.java(jdk, "crowd")).stderr
    assert log.count("noise\n") == 64
    reports = log.replace("noise\n", "").split("runtime error: ")[1:]
    assert len(reports) == 64
    for report in reports:
        (stack,) = stacks_in(report)
        worker = (int(re.search(r"2147483647 \+ (\d+)", report)[1]) - 1) // 8
        assert f'thread "worker {worker}"' in report
        assert [frame.function for frame in stack].count("Sanitized.descend") == worker + 1


@pytest.mark.jdks(since=21)
def test_a_virtual_thread(run, jdk):
    jvm = run(GCC_UBSAN.java(jdk, "virtual"))
    (stack,) = stacks_in(jvm.stderr)
    assert java_trace(stack)[:4] == jvm.facts["overflow"].split()[:4]


def test_a_report_while_the_vm_starts(run, jdk):
    jvm = run(GCC_UBSAN.java(jdk, flags=[f"-agentpath:{GCC_UBSAN.library}=x"]))
    (stack,) = stacks_in(jvm.stderr)
    functions = [frame.function for frame in stack]
    assert functions[:2] == ["add", "Agent_OnLoad"]
    assert "start_thread" in functions or functions[-2:] == ["", ""]
    assert "incomplete" not in jvm.stderr
    assert jvm.facts["finished"] == "true"


def test_a_script_that_replaces_the_options_and_redirects(run):
    java = shlex.join(GCC_UBSAN.java(DEBIAN, "overflow"))
    jvm = run(["sh", "-c", f"(UBSAN_OPTIONS=halt_on_error=0 {java} 2>log; true); exit 7"], expect=7)
    (stack,) = stacks_in((jvm.directory / "log").read_text())
    check_stack(stack, jvm, "overflow", "overflow")
    assert jvm.stderr == ""


def test_a_long_report_through_a_pipe_whose_reader_is_watched_too(run):
    java = shlex.join(GCC_UBSAN.java(DEBIAN, "deep"))
    relay = 'while IFS= read -r line; do printf "%s\\n" "$line" >&2; done'
    log = run(["bash", "-c", f"{java} 2>&1 >/dev/null | {relay}"]).stderr
    (stack,) = stacks_in(log)
    assert len(log) > 65536
    assert len(stack) == 1024
    assert re.search(r"jvmscope: \d+ more frames are left out\n", log)


def test_log_path(run):
    jvm = run(GCC_UBSAN.java(DEBIAN, "overflow"), env={"UBSAN_OPTIONS": "log_path=ubsan"})
    (log,) = jvm.directory.glob("ubsan.*")
    (stack,) = stacks_in(log.read_text())
    check_stack(stack, jvm, "overflow", "overflow")
    assert jvm.stderr == ""


@BOTH_VMS
def test_quoted_reports_and_banners_are_left_alone(run, jdk):
    command = GCC_UBSAN.java(jdk, "quote")
    assert run(command).stderr == (
        "a.c:1:2: runtime error: only quoted\n    #0 0x10 (<unknown module>)\n\n"
        "Unhandled exception\nType=only quoted\n"
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (SYS_PTRACE, "no Java frames: "),
        (SYS_PROCESS_VM_READV, "will have no Java frames: "),
        (SYS_PIDFD_OPEN, "pidfd_open failed"),
    ],
)
def test_a_policy_that_forbids_reading_is_explained(run, call, words):
    jvm = run(GCC_UBSAN.java(DEBIAN, "overflow", "misalign"), refuse=call)
    assert jvm.stderr.count("runtime error: ") == 2
    assert words in jvm.stderr
    assert jvm.facts["finished"] == "true"


def test_without_pidfd_getfd(run):
    jvm = run(GCC_UBSAN.java(DEBIAN, "overflow"), refuse=SYS_PIDFD_GETFD)
    check_stack(stacks_in(jvm.stderr)[0], jvm, "overflow", "overflow")


def crasher(jdk, how, *flags):
    quiet = [] if jdk.is_hotspot else ["-Xdump:none"]
    return [*java_command(jdk, "Crasher", flags=[*quiet, *flags], jni=["crasher"]), how]


def screen_of(jvm):
    _, screen = jvm.stderr.split("jvmscope: the JVM crashed\n")
    assert '"victim"' in screen
    assert re.search(r"Crasher.die\(String\) +Crasher.java:\d+", screen)
    return screen


def test_a_fault_gets_the_crash_screen(run, jdk):
    status = -signal.SIGABRT if jdk.is_hotspot else 255
    screen = screen_of(run(crasher(jdk, "fault"), "--locals", answers="\n", expect=status))
    assert screen.startswith("SIGSEGV at 0x1234: ")
    assert re.search(r"RUNNABLE\n  #\d+ +native +store +crasher.c:14", screen)
    assert re.search(jdk.cpu.store_through_first_argument, screen)
    assert re.search(r"Crasher.die.*\n +how = ", screen)


@BOTH_VMS
def test_an_abort_gets_the_crash_screen(run, jdk):
    screen = screen_of(run(crasher(jdk, "assert"), answers="\n", expect=-signal.SIGABRT))
    assert screen.startswith("SIGABRT: ")
    assert "Assertion `value == 4' failed" in screen


@pytest.mark.parametrize(
    ("how", "flags", "status", "words"),
    [
        ("fault", ["-XX:-CreateCoredumpOnCrash"], 1, "SIGSEGV at 0x1234"),
        ("heap", ["-XX:+CrashOnOutOfMemoryError"], -signal.SIGABRT, "Java heap space"),
        ("fatal", [], -signal.SIGABRT, "SIGABRT: "),
    ],
)
def test_hotspots_other_ways_to_die(run, how, flags, status, words):
    assert words in screen_of(run(crasher(DEBIAN, how, *flags), answers="\n", expect=status))


@pytest.mark.jdks("openj9")
def test_openj9s_fatal_error_gets_the_crash_screen(run, jdk):
    screen = screen_of(run(crasher(jdk, "fatal"), answers="\n", expect=1111 % 256))
    assert "native code called FatalError" in screen
    assert re.search(r"RUNNABLE\n  #\d+ +native +Java_Crasher_fatalError ", screen)


def raiser(jdk, *handlers, number=signal.SIGILL):
    flags = [] if jdk.is_hotspot else ["-Xdump:none"]
    return [*java_command(jdk, "Raiser", flags=flags, jni=["raiser"]), str(int(number)), *handlers]


@pytest.mark.parametrize("number", [signal.SIGILL, signal.SIGABRT])
def test_a_raised_signal_that_a_library_handles_is_no_crash(run, number):
    assert run(raiser(DEBIAN, "own", number=number)).stderr == ""


def test_a_handled_abort_is_shown_with_doubt_where_the_exit_status_is_not_known(run):
    script = f"{shlex.join(raiser(DEBIAN, 'own', number=signal.SIGABRT))}; true"
    assert "A handler took this signal" in run(["sh", "-c", script]).stderr


def test_a_handled_abort_does_not_hide_a_later_one(run):
    command = raiser(DEBIAN, "own", "default", number=signal.SIGABRT)
    log = run(command, expect=-signal.SIGABRT).stderr
    assert "Raiser.fatally" in log and "A handler took" not in log


@BOTH_VMS
@pytest.mark.parametrize("handler", ["jvm", "default"])
def test_a_raised_signal_that_kills_is_shown_after_one_that_did_not(run, jdk, handler):
    by_the_jvm = -signal.SIGABRT if jdk.is_hotspot else 255
    status = by_the_jvm if handler == "jvm" else -signal.SIGILL
    log = run(raiser(jdk, "own", handler), expect=status).stderr
    _, screen = log.split("jvmscope: the JVM crashed\n")
    assert screen.startswith("SIGILL")
    assert "Raiser.fatally" in screen


def test_a_crash_is_shown_before_its_script_goes_on(run):
    script = f"{shlex.join(crasher(DEBIAN, 'fault'))}; echo afterwards >&2"
    assert screen_of(run(["sh", "-c", script], answers="\n")).endswith("\nafterwards\n")


@pytest.mark.kernel_core
@pytest.mark.parametrize("how", ["fault", "abort"])
def test_the_fingerprint_is_that_of_the_core(run, jvmscope, launch, how):
    screen = screen_of(run(crasher(DEBIAN, how), answers="\n", expect=-signal.SIGABRT))
    jvm = launch(DEBIAN, "Crasher", how, jni=["crasher"])
    jvm.resume()
    assert f"fingerprint  {jvmscope.json('crash', jvm.crash_core())['fingerprint']}\n" in screen


def test_a_native_stack_overflow_is_said_to_be_out_of_sight(run):
    jvm = run(crasher(DEBIAN, "overflow"), answers="\n", expect=-signal.SIGSEGV)
    assert "a SIGSEGV that no JVM handled" in jvm.stderr


def test_a_report_and_then_a_crash(run):
    log = run(GCC_UBSAN.java(DEBIAN, "divide"), expect=-signal.SIGABRT).stderr
    report, screen = log.split("jvmscope: the JVM crashed\n")
    assert stacks_in(report)[0][0].line == line_marked("divides")
    assert screen.startswith("SIGFPE")


@pytest.mark.skipif(not UBSAN_JAVA, reason=NO_UBSAN_JAVA)
def test_the_division_in_hotspots_compilation_policy(run):
    log = run([UBSAN_JAVA, "-XX:Tier3LoadFeedback=0", "-version"]).stderr
    assert re.match(r"\S+compilationPolicy.cpp:\d+:\d+: runtime error: division by zero\n", log)
    stack = stacks_in(log)[0]
    assert stack[0].function.startswith("CompilationPolicy::threshold_scale(")
    assert all(frame.file.endswith(".java") for frame in stack if frame.kind)
    assert java_trace(stack)
    assert not re.search("unknown module|incomplete", log)
