"""Finds gaps in a stack without trusting jvmscope: each caller must be at a call of its callee."""

import itertools
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from support.jdks import Jdk
from support.product import Json, frame_name

_CLASS = re.compile(r"^(?:\w+ )*(?:class|interface) ([^\s<]+)")
_METHOD = re.compile(r"^  (?:\S.*? )??([^\s(]+)\(.*;$")
_CALL = re.compile(r"^ +(\d+): invoke\w+ .*// (\w+) (\S+)$")
_LINKED_AT_RUN_TIME = re.compile(r"java/lang/invoke/(Method|Var)Handle\.|#\d+:")
# OpenJ9's compiler turns these calls into others.
_REPLACED = re.compile(
    r"\S+ com\.ibm\.jit\.JITHelpers\."
    r"|java/lang/StringBuilder\.toString:\S+ java\.lang\.String\.(<init>|valueOf)"
    r"|java/lang/StringBuilder\.<init>:\(\)V java\.lang\.StringBuilder\.<init>"
)


class CallSites:
    """The calls in some classes, as javap lists them. It cannot list generated classes."""

    def __init__(self, jdk: Jdk, class_path: Path, classes: Iterable[str]) -> None:
        self._calls: dict[tuple[str, str, str], dict[int, str]] = {}
        search = f"{class_path}:{jdk.home}/lib/tools.jar"
        names = sorted(name for name in classes if not re.search(r"[/+]|\$\$Lambda", name))
        command = [str(jdk.tool("javap")), "-J-Xmx256m", "-p", "-s", "-c", "-cp", search]
        command += ["--system", str(jdk.home), *names] if jdk.machine else names
        listing = subprocess.run(command, capture_output=True, check=False).stdout
        self._parse(listing.decode(errors="replace"))
        self.checked = 0

    def _parse(self, listing: str) -> None:
        holder = method = ""
        calls: dict[int, str] = {}
        for line in listing.splitlines():
            if match := _CALL.match(line):
                calls[int(match[1])] = match[3].replace('"', "")
            elif match := _CLASS.match(line):
                holder = match[1]
            elif line == "  static {};":
                method = "<clinit>"
            elif match := _METHOD.match(line):
                method = "<init>" if match[1] == holder else match[1]
            elif line.startswith("    descriptor: ("):
                calls = self._calls[holder, method, line.split()[1]] = {}

    def first_gap(self, thread: Json) -> str | None:
        """Leaves out callers with native frames under them: the VM calls Java at any bytecode."""
        frames = [frame for frame in thread["frames"] if frame["kind"] != "stub"]
        for callee, caller in itertools.pairwise(frames):
            if "method" in callee and "method" in caller and (gap := self._gap(callee, caller)):
                return f"{frame_name(caller)} {gap}, yet it called {frame_name(callee)}"
        return None

    def _gap(self, callee: Json, caller: Json) -> str | None:
        calls = self._calls.get((caller["class"], caller["method"], caller["descriptor"]))
        if calls is None:
            return None
        self.checked += 1
        call = calls.get(caller.get("bci", -1))
        if call is None:
            return f"is at bci {caller.get('bci')}, which is no call"
        if _LINKED_AT_RUN_TIME.match(call) or _REPLACED.match(f"{call} {frame_name(callee)}"):
            return None
        fits = call.rpartition(".")[2] == f"{callee['method']}:{callee['descriptor']}"
        return None if fits else f"is at a call of {call}"
