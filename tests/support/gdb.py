"""Drives gdb with the plug-in, at its command line and through MI."""

import json
import os
import re
import select
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import guest
from support.jvm import PATIENCE_SECONDS, Jvm
from support.paths import CACHE
from support.product import Product

DEBIAN_GDB = Path(shutil.which("gdb") or "/usr/bin/gdb")
MULTIARCH_GDB = Path("/usr/bin/gdb-multiarch")
NEWEST_GDB = CACHE / "gdb" / "bin" / "gdb"
# Without separate debug files, the JVM is a release build as users have it, and loads quickly.
SETTINGS = (
    "set debuginfod enabled off",
    "set debug-file-directory",
    "set auto-load python-scripts off",
    "set width 0",
)
_SEPARATOR = "<<<next>>>\n"
_FRAME = re.compile(
    r"^#(\d+) +(?:(0x[0-9a-f]+) (?:\[PAC\] )?in )?"
    r"(.+?)(?: \((.*)\))?(?: (?:at|from) (\S+?)(?::(\d+))?)?$",
    re.MULTILINE,
)
_MI_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w-]+=|[][{}]')


@dataclass(frozen=True)
class Frame:
    level: int
    name: str
    arguments: str
    file: str
    line: int


def backtrace(text: str) -> list[Frame]:
    return [
        Frame(int(level), name, arguments, file, int(line or 0))
        for level, _pc, name, arguments, file, line in _FRAME.findall(text)
    ]


def target_arguments(jvm: Jvm, source: str) -> list[str]:
    if source == "live":
        assert not jvm.jdk.machine, "a guest has no gdb"
        return ["-p", str(jvm.pid)]
    libraries = [f"-iex=set solib-search-path {guest.DEBIAN_ROOT / guest.LIBRARIES}"]
    return [*(libraries if jvm.jdk.machine else []), str(jvm.jdk.tool("java")), str(jvm.core())]


def select_thread(tid: int) -> str:
    """A command, since gdb's own numbers for threads vary."""
    return (
        f"python next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == {tid}).switch()"
    )


class Gdb:
    """Without `plugin`, it is started directly and not by `jvmscope gdb`."""

    def __init__(
        self, product: Product, program: Path = DEBIAN_GDB, plugin: bool = True, agent: bool = True
    ) -> None:
        self.program = program
        self._start = product.command("gdb") if plugin else [str(program)]
        if not agent:
            self._start.append("--no-agent")
        self.env = {**product.env, "PATH": os.defpath, "JVMSCOPE_GDB": str(program)}
        # gdb hangs with ASan preloaded. Loaded late, it still checks all but the heap.
        self.env["ASAN_OPTIONS"] += (
            ":verify_asan_link_order=0:detect_leaks=0:allow_user_poisoning=0"
        )

    def command(self, *arguments: object) -> list[str]:
        settings = (f"-iex={setting}" for setting in SETTINGS)
        return [*self._start, "-nx", "-q", *settings, *map(str, arguments)]

    def batch(self, target: Sequence[object], *commands: str, cwd: Path | None = None) -> list[str]:
        """What each command wrote, messages included. gdb must end well, with no word of ours."""
        steps = [
            f"-ex={step}" for each in commands for step in (f"echo {_SEPARATOR[:-1]}\\n", each)
        ]
        result = subprocess.run(
            self.command("-batch", *steps, f"-ex=echo {_SEPARATOR[:-1]}\\n", *target),
            env=self.env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=3 * PATIENCE_SECONDS,
            check=False,
        )
        parts = result.stdout.split(_SEPARATOR)
        assert result.returncode == 0 and len(parts) == len(commands) + 2, result.stdout[-6000:]
        assert not re.findall(r".*Python Exception.*", result.stdout), result.stdout[-2000:]
        assert "jvmscope:" not in parts[0], parts[0]
        return parts[1:-1]


def _parse_mi(text: str) -> dict[str, Any]:
    """The results of a record. The names of a list's items are dropped."""
    stack: list[Any] = [{}]
    name = ""
    for token in _MI_TOKEN.findall(text):
        if token in "]}":
            stack.pop()
        elif token[0] != '"' and token.endswith("="):
            name = token[:-1]
        else:
            value = {} if token == "{" else [] if token == "[" else _unquote(token)
            if isinstance(stack[-1], list):
                stack[-1].append(value)
            else:
                stack[-1][name] = value
            if token in "[{":
                stack.append(value)
    results: dict[str, Any] = stack[0]
    return results


def _unquote(token: str) -> str:
    return token[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


class Mi:
    """gdb as an editor sees it. Leaving the `with` block ends gdb and what it has started."""

    def __init__(self, gdb: Gdb, *arguments: object, cwd: Path | None = None) -> None:
        self.process = subprocess.Popen(
            gdb.command("--interpreter=mi", *arguments),
            env=gdb.env,
            cwd=cwd,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.lines: list[str] = []
        self._stops: list[dict[str, Any]] = []
        self._unread = b""
        self._token = 0

    def __enter__(self) -> "Mi":
        return self

    def __exit__(self, *_exception: object) -> None:
        try:
            self.process.communicate(b"-gdb-exit\n", PATIENCE_SECONDS)
        finally:
            self.process.kill()

    def _read_line(self) -> str:
        assert self.process.stdout
        while b"\n" not in self._unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            chunk = os.read(self.process.stdout.fileno(), 65536) if ready else b""
            assert chunk, "gdb ended or went silent:\n" + "\n".join(self.lines[-30:])
            self._unread += chunk
        raw, _, self._unread = self._unread.partition(b"\n")
        self.lines.append(line := raw.decode(errors="replace"))
        if line.startswith("*stopped"):
            self._stops.append(_parse_mi(line))
        return line

    def command(self, text: str) -> dict[str, Any]:
        """Its results. An error fails the test."""
        assert self.process.stdin
        self._token += 1
        self.process.stdin.write(f"{self._token}{text}\n".encode())
        while not (line := self._read_line()).startswith(f"{self._token}^"):
            pass
        assert not line.startswith(f"{self._token}^error"), f"{text}: {line}"
        return _parse_mi(line)

    def console(self, text: str) -> str:
        """What a command of the command line wrote."""
        first = len(self.lines)
        self.command(f"-interpreter-exec console {json.dumps(text)}")
        return "".join(_unquote(line[1:]) for line in self.lines[first:] if line.startswith('~"'))

    def wait_for_stop(self) -> dict[str, Any]:
        while not self._stops:
            self._read_line()
        return self._stops.pop(0)
