"""Builds Sanitized's library with each sanitizer, and parses reports as a log parser would."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from support import guest, programs
from support.jdks import Jdk
from support.jvm import java_command
from support.paths import PROGRAMS

UBSAN_JAVA = os.environ.get("UBSAN_JAVA", "")
NO_UBSAN_JAVA = "set UBSAN_JAVA to a sanitized JVM's `java`; see docs/internals/sweep.md"

_FRAME = re.compile(
    r"    #(?P<number>\d+) 0x[0-9a-f]+ (?:in (?P<function>.+?))? "
    r"(?:\((?P<module>[^()]+)\)|(?P<file>[^ :()]+)(?::(?P<line>\d+))?(?::\d+)?)"
    r"(?: \(BuildId: \w+\))?"
)
_JAVA = re.compile(r"(?P<name>[^(]+)\(.*\) \[(?P<kind>[a-z-]+)(?: .+)?\]")


@dataclass(frozen=True)
class Build:
    """One compiler and sanitizer. `runtime` has to be preloaded."""

    compiler: str
    flags: tuple[str, ...]
    runtime: str | None = None

    @property
    def library(self) -> Path:
        flags = ("-O1", "-g", "-fno-omit-frame-pointer", *self.flags)
        return programs.jni_library("sanitized", flags, self.compiler)

    @property
    def preload(self) -> list[str]:
        if not self.runtime:
            return []
        question = [self.compiler, f"-print-file-name={self.runtime}"]
        return ["--preload", subprocess.check_output(question, text=True).strip()]

    def preload_for(self, jdk: Jdk) -> list[str]:
        in_guest = ["--preload", f"/{guest.LIBRARIES}/{self.runtime}.8"]
        return in_guest if jdk.machine else self.preload

    def java(
        self, jdk: Jdk, *words: str, mode: str | None = None, flags: Sequence[str] = ()
    ) -> list[str]:
        build = replace(self, compiler=jdk.cpu.compiler) if jdk.machine else self
        flags = [f"-Djava.library.path={build.library.parent}", *flags]
        return [*java_command(jdk, "Sanitized", mode, flags=flags), *words]


_ASAN = ("-fsanitize=address", "-fsanitize-recover=address")
GCC_UBSAN = Build("gcc", ("-fsanitize=undefined",))
GCC_STATIC_UBSAN = Build("gcc", ("-fsanitize=undefined", "-static-libubsan", "-lubsan", "-lstdc++"))
CLANG_UBSAN = Build("clang", ("-fsanitize=undefined",), "libclang_rt.ubsan_standalone-x86_64.so")
GCC_ASAN = Build("gcc", _ASAN, "libasan.so")
CLANG_ASAN = Build("clang", _ASAN, "libclang_rt.asan-x86_64.so")


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int
    kind: str  # "" unless it is a Java frame


def _frame(text: str, number: int) -> Frame:
    match = _FRAME.fullmatch(text)
    assert match, f"not in the sanitizers' layout: {text!r}"
    assert int(match["number"]) == number, text
    java = _JAVA.fullmatch(match["function"] or "")
    java = java if java and java["kind"] != "clone" else None
    name = java["name"] if java else match["function"] or ""
    file = Path(match["file"] or "").name
    return Frame(name, file, int(match["line"] or 0), java["kind"] if java else "")


def stacks_in(log: str) -> list[list[Frame]]:
    """Fails on a frame's line that a parser would not take, or whose number is out of turn."""
    stacks: list[list[Frame]] = []
    for text in log.splitlines():
        if text.startswith("    #0 "):
            stacks.append([])
        if text.startswith("    #"):
            stacks[-1].append(_frame(text, len(stacks[-1])))
    return stacks


def java_trace(stack: Sequence[Frame]) -> list[str]:
    """As Sanitized reports its own: without native methods and lambdas' hidden classes."""
    shown = (frame for frame in stack if frame.kind not in ("", "native-method") and frame.line)
    return [f"{frame.function}:{frame.line}" for frame in shown]


def line_marked(mark: str) -> int:
    lines = (PROGRAMS / "sanitized.c").read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */"))
    return number
