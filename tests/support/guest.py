"""Emulated AArch64 machines, and their processes. tools/guest_init.sh is the other end."""

import atexit
import contextlib
import ctypes
import functools
import os
import queue
import secrets
import shlex
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from support.paths import BUILD, CACHE, ROOT

FILES = CACHE / "arm64-guest"
DEBIAN_ROOT = FILES / "root"
SYSROOT = CACHE / "arm64-sysroot"
PRODUCT = BUILD / "arm64" / "bin" / "jvmscope"
LIBRARIES = "usr/lib/aarch64-linux-gnu"
# The guest's own C library comes first, since it has to be its loader's.
PRODUCT_ENV = {"LD_LIBRARY_PATH": f"/{LIBRARIES}:{SYSROOT / LIBRARIES}"}
SLOWDOWN = 5  # by which time limits are longer

_PORTS = 6
_FIRST_PID = 4_100_000  # so that none is taken for a process of the host
_BOOT_SECONDS = 240
_PR_SET_PDEATHSIG = 1
_SIGNALLED = 128
_libc = ctypes.CDLL(None)
_owners: dict[str, "Guest"] = {}
scratch: Path | None = None  # the one directory that guests may write to; conftest.py sets it


@dataclass(frozen=True)
class Machine:
    cpu: str
    kernel: str


PLAIN = Machine("neoverse-n1", "4k")
SIGNING = Machine("max,pauth-impdef=on", "4k")
SIGNING_16K = Machine("max,pauth-impdef=on", "16k")


def guest_of(arguments: Iterable[object]) -> "Guest | None":
    """The guest whose process one of the arguments names by its pid, if any."""
    return next(filter(None, (_owners.get(str(each)) for each in arguments)), None)


@functools.cache
def boot(machine: Machine) -> "Guest":
    return Guest(machine)


class Guest:
    def __init__(self, machine: Machine) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="guest-", dir=scratch))
        self.run_word, self.end_word = secrets.token_hex(8), f"@{secrets.token_hex(8)}"
        self.ports: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
        pairs = [socket.socketpair() for _ in range(_PORTS)]
        descriptors = [theirs.fileno() for _, theirs in pairs]
        self._emulator = subprocess.Popen(
            self._command(machine, descriptors),
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
            preexec_fn=lambda: _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        atexit.register(self._emulator.kill)
        for ours, theirs in pairs:
            theirs.close()
            ours.settimeout(_BOOT_SECONDS)
            with contextlib.suppress(TimeoutError), ours.makefile("rb", buffering=0) as lines:
                if lines.readline():
                    ours.settimeout(None)
                    self.ports.put(ours)
                    continue
            raise RuntimeError(f"no boot:\n{(self.directory / 'console').read_text()}")

    def _command(self, machine: Machine, descriptors: list[int]) -> list[str]:
        shares = {"cache": CACHE, "checkout": ROOT, "scratch": scratch}
        settings: dict[str, object] = {
            **{name.upper(): path for name, path in shares.items()},
            "DEBIAN": DEBIAN_ROOT,
            "PORTS": _PORTS,
            "FIRST_PID": _FIRST_PID + 30_000 * boot.cache_info().currsize,
            "RUN": self.run_word,
            "END": self.end_word,
        }
        variables = " ".join(f'{name}="{value}"' for name, value in settings.items())
        command = [
            *("qemu-system-aarch64", "-M", "virt", "-cpu", machine.cpu, "-smp", "2", "-m", "3072"),
            *("-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot"),
            *("-serial", f"file:{self.directory}/console", "-device", "virtio-serial-device"),
            *("-kernel", f"{FILES}/{machine.kernel}.kernel"),
            *("-initrd", f"{FILES}/{machine.kernel}.initrd"),
            *("-append", f"console=ttyAMA0 quiet panic=-1 mitigations=off {variables}"),
        ]
        for name, path in shares.items():
            access = "off" if path == scratch else "on"
            options = f"security_model=none,multidevs=remap,readonly={access}"
            command += ["-fsdev", f"local,id={name},path={path},{options}"]
            command += ["-device", f"virtio-9p-device,fsdev={name},mount_tag={name}"]
        for number in descriptors:
            command += ["-chardev", f"socket,id=port{number},fd={number}"]
            command += ["-device", f"virtserialport,chardev=port{number}"]
        return command

    def run(
        self,
        command: Sequence[object],
        env: Mapping[str, str] | None = None,
        timeout: float = 600,
        cwd: Path | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """As subprocess.run, with the output captured as text."""
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", dir=self.directory) as errors:
            process = GuestProcess(self, command, env or {}, cwd or self.directory, errors.name)
            with process:
                output = process.read_output(timeout).decode()
            return subprocess.CompletedProcess(process.args, process.wait(), output, errors.read())

    def shell(self, script: str) -> subprocess.CompletedProcess[str]:
        return self.run(["/bin/sh", "-c", script], {"PATH": "/bin"})


class GuestProcess:
    """As much of subprocess.Popen as the tests use. Its input has no end."""

    def __init__(
        self,
        guest: Guest,
        args: Sequence[object],
        env: Mapping[str, str],
        cwd: Path,
        stderr: str | Path,
    ) -> None:
        self.args, self._guest = list(map(str, args)), guest
        self.returncode: int | None = None
        self._port = guest.ports.get(timeout=_BOOT_SECONDS)
        variables = (f"{name}={value}" for name, value in env.items())
        command = shlex.join(["env", "-i", *variables, *self.args])
        start = f"cd {shlex.quote(str(cwd))}; echo $$; exec {command} 2>{shlex.quote(str(stderr))}"
        assert "\n" not in start
        self._port.sendall(f"\n{guest.run_word} exec sh -c {shlex.quote(start)}\n".encode())
        with self._port.makefile("rb", buffering=0) as lines:
            self.pid = int(lines.readline())
        _owners[str(self.pid)] = guest
        self.stdin = self._port.makefile("wb", buffering=0)
        read_end, write_end = os.pipe()
        self.stdout = os.fdopen(read_end, "rb", buffering=0)
        self._relay = threading.Thread(target=self._relay_output, args=[write_end], daemon=True)
        self._relay.start()

    def _relay_output(self, pipe: int) -> None:
        try:
            self._copy_until_end(pipe)
        finally:
            os.close(pipe)

    def _copy_until_end(self, pipe: int) -> None:
        end, held = self._guest.end_word.encode(), b""
        while self.returncode is None and (chunk := self._port.recv(1 << 16)):
            held += chunk
            output, found, status = held.partition(end)
            if found and status.endswith(b"\n"):
                code = int(status)
                self.returncode = _SIGNALLED - code if code > _SIGNALLED else code
            elif not found:
                begun = next((n for n in range(len(end), 0, -1) if held.endswith(end[:n])), 0)
                output = held[: len(held) - begun]
            held = held[len(output) :]
            with contextlib.suppress(BrokenPipeError):
                while output:
                    output = output[os.write(pipe, output) :]

    def read_output(self, timeout: float) -> bytes:
        alarm = threading.Timer(timeout, self.kill)
        alarm.start()
        try:
            return self.stdout.readall()
        finally:
            alarm.cancel()

    def poll(self) -> int | None:
        return self.returncode

    def wait(self, timeout: float = _BOOT_SECONDS) -> int:
        self._relay.join(timeout)
        if self._relay.is_alive():
            raise subprocess.TimeoutExpired(self.args, timeout)
        assert self.returncode is not None, "the machine has ended"
        return self.returncode

    def send_signal(self, number: int) -> int | None:
        """Gives the pid of the sender."""
        if self.returncode is None:
            return int(self._guest.shell(f"echo $$; kill -{int(number)} {self.pid}").stdout)
        return None

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stdout.close()
        self.wait()
        self.stdin.close()
        del _owners[str(self.pid)]
        self._guest.ports.put(self._port)
