"""Compares stacks with accounts that do not come from jvmscope."""

import re
from collections.abc import Mapping

from support.product import Json, frame_name, java_frames

_JSTACK_THREAD = re.compile(r'^".* nid=(\w+)')
_JSTACK_FRAME = re.compile(r"^\tat (\S+)\(.*?(?::(\d+))?\)$")
_JAVACORE_THREAD = re.compile(r"3XMTHREADINFO1 .*native thread ID:0x(\w+)")
_JAVACORE_FRAME = re.compile(r"4XESTACKTRACE +at ([^(]+)\((?:[^:() ]*:(\d+))?")
# What the JVM appends to a generated class's name differs between its own tools.
_GENERATED_SUFFIX = re.compile(r"[/+.](0x[0-9a-f]+|\d+)(?=\.[^.]+$)")


def position(frame: Json) -> str:
    """`pkg.Class.method:line`, with line 0 where there is none."""
    return _position(frame_name(frame), frame.get("line", 0))


def _position(name: str, line: object) -> str:
    return f"{_GENERATED_SUFFIX.sub('', name)}:{line}"


def assert_matches_own_trace(thread: Json, facts: Mapping[str, str], complete: bool = True) -> None:
    """The frames under Harness.pause are those of Harness.reportTraces, less the hidden ones."""
    assert thread["complete"] == complete, thread.get("stopped_because")
    frames = [frame for frame in java_frames(thread) if not frame.get("hidden")]
    callers = frames[[frame_name(frame) for frame in frames].index("Harness.pause") + 1 :]
    shown = [position(frame) for frame in callers]
    traced = (line.rpartition(":") for line in facts[f"{thread['name']}.trace"].splitlines())
    expected = [_position(name, line) for name, _, line in traced]
    assert shown == expected, f"{thread['name']}: shown {shown}, but Java says {expected}"


def parse_jstack(output: str) -> dict[int, list[str]]:
    """The positions of each tid's frames."""
    threads: dict[int, list[str]] = {}
    frames: list[str] = []
    for line in output.splitlines():
        if header := _JSTACK_THREAD.match(line):
            frames = threads[int(header[1], 0)] = []
        elif frame := _JSTACK_FRAME.match(line):
            frames.append(_position(frame[1], frame[2] or 0))
    return threads


def parse_javacore(text: str) -> dict[int, list[str]]:
    """The positions of each tid's frames."""
    threads: dict[int, list[str]] = {}
    frames: list[str] = []
    for line in text.splitlines():
        if header := _JAVACORE_THREAD.match(line):
            frames = threads[int(header[1], 16)] = []
        elif frame := _JAVACORE_FRAME.match(line):
            frames.append(_position(frame[1].replace("/", "."), frame[2] or 0))
    return threads
