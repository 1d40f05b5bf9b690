"""Starts JVMs, talks to them (see programs/Harness.java), and always ends them."""

import contextlib
import ctypes
import json
import os
import re
import resource
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import pytest

from support import cores, guest, programs
from support.jdks import Jdk, dumps_on_sigusr2

# Generous, because it only ever passes when something is broken.
PATIENCE_SECONDS = 120
_SIGNAL_SECONDS = 5
_SETTLING_TICKS = 5  # of the JVM's own CPU time, so that a loaded machine gives it no less
_CPU_TIME_FIELDS = slice(11, 13)
SOURCES = ("live", "core")
_PR_SET_PTRACER = 0x59616D61
_libc = ctypes.CDLL(None)


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)


def cpu_seconds(tid: int) -> float:
    """The scheduler's exact sum for one thread."""
    return int(Path(f"/proc/{tid}/schedstat").read_text().split()[0]) / 1e9


def _prepare_child() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))
    # Under Yama, only this lets the child's siblings, jvmscope and gdb, attach to it.
    _libc.prctl(_PR_SET_PTRACER, ctypes.c_ulong(os.getppid()), 0, 0, 0)


class Jvm:
    """A child process in a directory of its own. `facts` holds what it has reported."""

    _slowdown = 1
    sender = os.getpid()  # of the signal that `core` sends

    def __init__(
        self, jdk: Jdk, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> None:
        self.jdk = jdk
        self.facts: dict[str, str] = {}
        self.output: list[str] = []
        self._unread = b""
        self._core: Path | None = None
        base = {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "MALLOC_ARENA_MAX": "1"}
        self._start(command, {**base, **(env or {})})
        self.pid = self.process.pid

    def _start(self, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="jvmscope-test-"))
        with (self.directory / "stderr").open("wb") as stderr:
            self.process: subprocess.Popen[bytes] | guest.GuestProcess = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=self.directory,
                env=env,
                preexec_fn=_prepare_child,
            )

    @property
    def stderr(self) -> str:
        return (self.directory / "stderr").read_text(errors="replace")

    def _failure(self, problem: str) -> RuntimeError:
        said = "\n".join(self.output[-40:])
        return RuntimeError(f"the JVM {problem}: {self.process.args!r}\n{said}\n{self.stderr}")

    def _read_more(self) -> bool:
        """Returns False at the end of the output."""
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], PATIENCE_SECONDS * self._slowdown)[0]:
            raise self._failure("went silent")
        chunk = os.read(self.process.stdout.fileno(), 65536)
        self._unread += chunk
        return bool(chunk)

    def read_line(self) -> str:
        while b"\n" not in self._unread:
            if not self._read_more():
                raise self._failure("ended")
        raw, _, self._unread = self._unread.partition(b"\n")
        line = raw.decode(errors="replace")
        self.output.append(line)
        if line.startswith("FACT "):
            name, value = json.loads(line.removeprefix("FACT "))
            self.facts[name] = value
        return line

    def read_to_end(self) -> None:
        while self._read_more():
            pass
        while b"\n" in self._unread:
            self.read_line()

    def wait_ready(self) -> None:
        """Reads up to the program's next Harness.ready()."""
        while self.read_line() != "READY":
            pass
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            self._settle()

    def _stat(self) -> bytes:
        return Path(f"/proc/{self.pid}/stat").read_bytes()

    def _cpu_ticks(self) -> int:
        after_name = self._stat().rpartition(b") ")[2]
        return sum(map(int, after_name.split()[_CPU_TIME_FIELDS]))

    def _settle(self) -> None:
        """Lets threads reach the sleep that they are on their way to. Busy ones never will."""
        enough = self._cpu_ticks() + _SETTLING_TICKS * self._slowdown**2
        wait_for(
            lambda: "R" not in self.thread_states().values() or self._cpu_ticks() >= enough,
            "the JVM to settle",
        )

    def resume(self, line: str = "") -> None:
        """Makes Harness.ready() return `line`."""
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())

    def ask(self, line: str = "") -> None:
        """Resumes the program and waits until it is ready again."""
        self.resume(line)
        self.wait_ready()

    def thread_states(self) -> dict[int, str]:
        """The kernel's state letter for each tid."""
        states = {}
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                stat = (task / "stat").read_bytes()
                states[int(task.name)] = stat.rpartition(b") ")[2][:1].decode()
        return states

    def wait_idle(self) -> None:
        """Waits until every thread sleeps in the kernel, not only by its Java state."""
        wait_for(lambda: set(self.thread_states().values()) == {"S"}, "the JVM to be idle")

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        """Holds it with a signal, wherever it happens to be."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: set(self.thread_states().values()) == {"T"}, "the JVM to stop")
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def tool(self, name: str, *arguments: str) -> str:
        """The output of one of the JDK's tools on this JVM, as in tool("jcmd", "VM.flags")."""
        command = [str(self.jdk.tool(name)), str(self.pid), *arguments]
        return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS)

    def gcore(self) -> Path:
        """A core written by gdb. The JVM runs on."""
        return cores.gcore(self.pid, self.directory / f"gcore.{time.monotonic_ns()}")

    def core(self) -> Path:
        """Ends the JVM and returns its core: the kernel's where possible, otherwise gdb's."""
        if self._core is None and cores.why_no_kernel_cores():
            self._core = self.gcore()
            self.process.kill()
        elif self._core is None:
            self.process.send_signal(signal.SIGABRT)
            self._core = self.crash_core()
        return self._core

    def crash_core(self) -> Path:
        """Waits for the JVM to die by itself, and returns the kernel's core."""
        # Its input stays open: at the end of that, Harness would halt the JVM before it dumps.
        while self._read_more():
            pass
        self.process.wait(PATIENCE_SECONDS)
        return cores.kernel_core_in(self.directory)

    def dumps(self, kind: str) -> list[Path]:
        """The "System" or "Java" dumps that OpenJ9 has finished writing."""
        written = re.findall(rf"JVMDUMP010I {kind} dump written to (.*)\n", self.stderr)
        return [self.directory / name for name in written]

    def _request_dump(self, kind: str, number: signal.Signals) -> Path:
        before = len(self.dumps(kind))
        processed = self.stderr.count("Processed dump")

        def has_begun() -> bool:
            # OpenJ9 ignores a SIGQUIT that comes soon after the last one.
            self.process.send_signal(number)
            deadline = time.monotonic() + _SIGNAL_SECONDS
            while self.stderr.count("Processing dump") <= processed:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.005)
            return True

        wait_for(has_begun, f"a {kind} dump to begin")
        wait_for(lambda: self.stderr.count("Processed dump") > processed, f"a {kind} dump")
        assert len(self.dumps(kind)) > before, self.stderr
        return self.dumps(kind)[before]

    def agent_core(self) -> Path:
        """A core that OpenJ9 has the kernel write, from a forked copy. The JVM runs on."""
        if not dumps_on_sigusr2(self.jdk.home):
            pytest.skip("this OpenJ9 does not dump itself on SIGUSR2")
        return self._request_dump("System", signal.SIGUSR2)

    def javacore(self) -> str:
        """OpenJ9's own account of its threads."""
        return self._request_dump("Java", signal.SIGQUIT).read_text(errors="replace")

    def target(self, source: str) -> str:
        """jvmscope's TARGET argument for "live", "core", "gcore" or "agent"."""
        dump = {"core": self.core, "gcore": self.gcore, "agent": self.agent_core}
        return str(self.pid if source == "live" else dump[source]())

    def close(self) -> None:
        with self.process:
            self.process.kill()
        shutil.rmtree(self.directory)
        # A killed JVM leaves behind the socket that jstack and jcmd talked to.
        Path(f"/tmp/.java_pid{self.pid}").unlink(missing_ok=True)


class GuestJvm(Jvm):
    """One in an emulated machine. Product.run reads it there, and its core on the host."""

    _slowdown = guest.SLOWDOWN

    def _start(self, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
        assert self.jdk.machine
        self.guest = guest.boot(self.jdk.machine)
        self.directory = Path(tempfile.mkdtemp(prefix="jvm-", dir=self.guest.directory))
        stderr = self.directory / "stderr"
        stderr.touch()
        self.process = guest.GuestProcess(self.guest, command, env, self.directory, stderr)

    def _stat(self) -> bytes:
        if stat := self.guest.shell(f"cat /proc/{self.pid}/stat").stdout:
            return stat.encode()
        raise ProcessLookupError

    def thread_states(self) -> dict[int, str]:
        script = f"cat /proc/{self.pid}/task/*/stat | tr -cd ' -~\\n'"
        found = re.findall(r"^(\d+) \(.*\) (\w) ", self.guest.shell(script).stdout, re.MULTILINE)
        return {int(tid): state for tid, state in found}

    def tool(self, name: str, *arguments: str) -> str:
        main = {"jcmd": "jcmd.JCmd", "jstack": "jstack.JStack"}[name]
        java = [self.jdk.tool("java"), "-Xint", "-Xmx32m", "-m", f"jdk.jcmd/sun.tools.{main}"]
        result = self.guest.run([*java, self.pid, *arguments])
        result.check_returncode()
        return result.stdout

    def gcore(self) -> Path:
        raise NotImplementedError("a guest has no gdb")

    def core(self) -> Path:
        if self._core is None:
            self.sender = self.process.send_signal(signal.SIGABRT) or 0
            self._core = self.crash_core()
        return self._core

    def crash_core(self) -> Path:
        while self._read_more():
            pass
        self.process.wait(PATIENCE_SECONDS)
        core, written = self.directory / "core", f"/cores/{self.pid}"
        self.guest.shell(f"dd if={written} of='{core}' bs=1M && rm {written}").check_returncode()
        return core

    def close(self) -> None:
        with self.process:
            self.process.kill()
        self.guest.shell(f"rm -f /cores/{self.pid}")
        shutil.rmtree(self.directory)


def java_command(
    jdk: Jdk,
    program: str,
    mode: str | None = None,
    inline: bool = True,
    flags: Sequence[str] = (),
    debug: bool = True,
    jni: Sequence[str] = (),
    class_path: str | Path | None = None,
) -> list[str]:
    """What Launcher runs, up to the program's arguments."""
    options = [*jdk.small_footprint(), *jdk.dies_on_abort(), *jdk.dumps_on_request()]
    if mode:
        options += jdk.execution(mode, program, inline)
    if programs.is_modern(program) and jdk.version > 11:
        options.append("--enable-preview")
    if jni:
        directories = (
            str(programs.jni_library(name, compiler=jdk.cpu.compiler).parent) for name in jni
        )
        options.append(f"-Djava.library.path={':'.join(directories)}")
    options += [*flags, "-cp", str(class_path or programs.classes(program, jdk, debug))]
    return [str(jdk.tool("java")), *options, program]


class Launcher(contextlib.ExitStack):
    """Starts JVMs. Leaving its `with` block ends them and deletes their cores."""

    def __call__(
        self,
        jdk: Jdk,
        program: str,
        *arguments: object,
        mode: str | None = None,
        inline: bool = True,
        flags: Sequence[str] = (),
        debug: bool = True,
        jni: Sequence[str] = (),
        class_path: str | Path | None = None,
        env: Mapping[str, str] | None = None,
        wait: bool = True,
    ) -> Jvm:
        """Runs a class of tests/programs, or of `class_path`, until it is ready.

        `mode` and `inline` are as in Jdk.execution. `jni` names C files for System.loadLibrary.
        """
        command = java_command(jdk, program, mode, inline, flags, debug, jni, class_path)
        jvm = self.command(jdk, [*command, *map(str, arguments)], env)
        if wait:
            jvm.wait_ready()
        return jvm

    def command(
        self, jdk: Jdk, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> Jvm:
        """Runs a command line as it stands, and waits for nothing."""
        jvm = (GuestJvm if jdk.machine else Jvm)(jdk, command, env)
        self.callback(jvm.close)
        return jvm
