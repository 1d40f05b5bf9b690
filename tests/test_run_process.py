"""`run`: the command's input, output, signals and end are its own."""

import contextlib
import ctypes
import json
import os
import pty
import resource
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import programs
from support.jdks import DEBIAN
from support.jvm import PATIENCE_SECONDS, java_command, wait_for
from support.product import USAGE

SYS_IOCTL, SYS_SECCOMP = 16, 317
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
# Prints each signal that it gets, and echoes each line of input on standard error.
ECHO = """
import os, signal, sys, threading
WATCHED = {signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
def say(text):
    os.write(1, f"{text}\\n".encode())
def watch():
    while True:
        say(signal.Signals(signal.sigwait(WATCHED)).name)
threading.Thread(target=watch, daemon=True).start()
say(os.getpid())
for line in sys.stdin:
    os.write(2, line.encode())
    say("written")
"""


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def child_named(pid, name):
    def matches():
        names = {it: Path(f"/proc/{it}/cmdline").read_bytes() for it in children_of(pid)}
        return [it for it in names if names[it].strip(b"\0") == name]

    wait_for(matches, "its name")
    return matches()[0]


def is_pending(pid, number):
    mask = Path(f"/proc/{pid}/status").read_text().partition("ShdPnd:")[2].split()[0]
    return int(mask, 16) >> number - 1 & 1


@contextlib.contextmanager
def held(pid):
    """Keeps a process from running, with no signal and unseen by its parent."""
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(PTRACE_SEIZE, pid, None, None) == ptrace(PTRACE_INTERRUPT, pid, None, None) == 0
    try:
        os.waitpid(pid, 0)
        yield
    finally:
        ptrace(PTRACE_DETACH, pid, None, None)


@pytest.fixture
def start(jvmscope):
    """Starts `jvmscope run` in a process group of its own, with pipes."""
    with contextlib.ExitStack() as stack:

        def end_group(process):
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

        def start(*command):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            whole = jvmscope.command("run", "--", *command)
            process = subprocess.Popen(whole, text=True, bufsize=1, process_group=0, **pipes)
            stack.enter_context(process)
            stack.callback(end_group, process)
            return process

        yield start


def start_echo(start, *before):
    process = start(*before, sys.executable, "-c", ECHO)
    return process, int(process.stdout.readline())


def check_echo(process):
    process.stdin.write("hello\n")
    assert process.stderr.readline() == "hello\n"
    assert process.stdout.readline() == "written\n"


def test_input_output_and_status(jvmscope):
    script = 'read -r line; echo "out $line $0"; echo "err $line" >&2; exit 37'
    result = jvmscope.run("run", "--", "/bin/sh", "-c", script, "--json", input="x\n", expect=37)
    assert (result.stdout, result.stderr) == ("out x --json\n", "err x\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGABRT])
def test_death_by_a_signal_and_no_core_of_ours(jvmscope, tmp_path, number):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    command = ("run", "--", "/bin/sh", "-c", f"ulimit -c 0; kill -{number} $$")
    result = jvmscope.run(*command, expect=-number, cwd=tmp_path, preexec_fn=allow_cores)
    assert result.stderr == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("program", "status"), [("no-such-program", 127), ("/dev/null", 126)])
def test_a_command_that_cannot_run(jvmscope, program, status):
    assert f"cannot run {program}: " in jvmscope.run("run", "--", program, expect=status).stderr


def test_usage(jvmscope):
    assert "needs -- COMMAND" in jvmscope.run("run", expect=USAGE).stderr
    assert "no JSON" in jvmscope.run("run", "--json", "--", "/bin/true", expect=USAGE).stderr


def test_signal_settings_and_descriptors_are_inherited_as_they_are(jvmscope):
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    for command in (["/bin/grep", "^Sig[BI]", "/proc/self/status"], ["/bin/ls", "/proc/self/fd"]):
        alone = subprocess.check_output(command, text=True, preexec_fn=prepare)
        assert jvmscope.run("run", "--", *command, preexec_fn=prepare).stdout == alone


def test_the_users_options_and_preloads_are_kept(jvmscope):
    env = {"ASAN_OPTIONS": "detect_leaks=1 handle_segv=1", "UBSAN_OPTIONS": "halt_on_error=1"}
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    command = ("run", "--preload", "libm.so.6", "--", sys.executable, "-c", script)
    # A sanitized jvmscope has to be told that another library may come before its runtime.
    env["ASAN_OPTIONS"] += " verify_asan_link_order=0"
    seen = json.loads(jvmscope.run(*command, env={**env, "LD_PRELOAD": "libdl.so.2"}).stdout)
    assert seen["ASAN_OPTIONS"] == f"handle_sigbus=0:handle_sigfpe=0:{env['ASAN_OPTIONS']}"
    assert (
        seen["UBSAN_OPTIONS"] == "handle_sigbus=0:handle_sigfpe=0:print_summary=1:halt_on_error=1"
    )
    assert seen["LD_PRELOAD"].endswith("/only_jvms.so:libdl.so.2")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(start, send):
    process, _ = start_echo(start)
    # Real-time signals queue, so a second copy could not merge with the first.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN):
        send(process.pid, number)
        assert process.stdout.readline() == f"{number.name}\n"
        os.kill(process.pid, signal.SIGRTMAX)
        assert process.stdout.readline() == "SIGRTMAX\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_it_stops_and_goes_on_with_the_command(start, send):
    process, child = start_echo(start)
    for _ in range(2):
        send(process.pid, signal.SIGTSTP)
        _, status = os.waitpid(process.pid, os.WUNTRACED)
        assert os.WSTOPSIG(status) == signal.SIGTSTP
        assert state_of(child) == "T"
        send(process.pid, signal.SIGCONT)
        check_echo(process)


@pytest.mark.parametrize(
    ("first", "last"), [(signal.SIGTSTP, signal.SIGCONT), (signal.SIGCONT, signal.SIGTSTP)]
)
def test_of_a_stop_and_a_continue_in_quick_succession_the_last_holds(start, first, last):
    process, child = start_echo(start)
    with held(child_named(process.pid, b"signal-witness")):
        os.killpg(process.pid, first)
        wait_for(lambda: not is_pending(process.pid, first), "jvmscope to take the first")
        os.killpg(process.pid, last)
    if last == signal.SIGCONT:
        os.kill(process.pid, signal.SIGRTMAX)
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        assert process.stdout.readline() == "SIGRTMAX\n"
    else:
        wait_for(lambda: state_of(process.pid) == state_of(child) == "T", "both to stop")


def test_a_command_that_is_stopped_and_continued_by_itself(start):
    process, child = start_echo(start)
    os.kill(child, signal.SIGSTOP)
    wait_for(lambda: state_of(child) == "T", "the command to stop")
    os.kill(child, signal.SIGCONT)
    check_echo(process)


def test_the_terminals_keys_reach_a_jvm(jvmscope):
    command = jvmscope.command("run", "--", *java_command(DEBIAN, "Sleeper"))
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command[0], command)
    seen = b""

    def read_until(text):
        nonlocal seen
        while text not in seen:
            seen += os.read(terminal, 65536)

    try:
        read_until(b"READY")
        os.write(terminal, b"\x1c")
        read_until(b"JNI global refs")
        os.write(terminal, b"\x03")
        with contextlib.suppress(OSError):
            read_until(b"the end of the output")
    finally:
        os.close(terminal)
        _, status = os.waitpid(pid, 0)
    assert seen.count(b"Full thread dump") == 1
    assert os.waitstatus_to_exitcode(status) == 128 + signal.SIGINT


def test_writes_work_after_jvmscope_is_killed(start):
    process, _ = start_echo(start)
    family = children_of(process.pid)
    # So that `pkill -f jvmscope` spares it.
    assert child_named(process.pid, b"stderr-keeper") in family
    process.kill()
    process.wait()
    check_echo(process)
    process.stdin.close()
    wait_for(lambda: {state_of(pid) for pid in family} == {"Z"}, "the helpers to end")


def test_a_grandchild_outlives_it_and_its_group(start):
    process, _ = start_echo(start, "setsid", "--fork")
    assert process.wait() == 0
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    check_echo(process)
    process.stdin.close()
    assert process.stderr.read() == ""


def test_no_write_is_lost_when_jvmscope_is_killed_in_mid_stream(start):
    script = "import os\nfor i in range(20000): os.write(2, b'%d\\n' % i)"
    process = start(sys.executable, "-c", script)
    first = [process.stderr.readline() for _ in range(1000)]
    process.kill()
    assert [int(line) for line in [*first, *process.stderr]] == list(range(20000))


def test_a_closed_output_is_seen_as_closed(start):
    process = start("sh", "-c", "exec >&-; read line")
    assert process.stdout.read() == ""
    process.stdin.write("\n")
    assert process.wait() == 0


def test_nothing_is_left_running(start):
    process, _ = start_echo(start)
    family = children_of(process.pid)
    process.stdin.close()
    assert process.wait() == 0
    wait_for(lambda: {state_of(pid) for pid in family} == {"Z"}, "the helpers to end")


@pytest.mark.parametrize(
    ("call", "words"),
    [(SYS_SECCOMP, "a security policy forbids seccomp filters"), (SYS_IOCTL, "Linux 5.9 or later")],
)
def test_a_filter_that_cannot_work_is_explained(jvmscope, call, words):
    run = jvmscope.command("run", "--", "/bin/sh", "-c", "echo ran; exit 5")
    command = [programs.executable("refuse_call"), str(call), *run]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (5, "ran\n")
    assert "without Java frames" in result.stderr
    assert words in result.stderr


def test_one_run_inside_another(jvmscope):
    result = jvmscope.run("run", "--", *jvmscope.command("run", "--", "/bin/echo", "ran"))
    assert result.stdout == "ran\n"
    assert "another program already listens" in result.stderr
