"""Gives the frames in a command's output the numbers that gdb's `frame` takes.

The library counts neither inlined C functions nor tail calls, does count the agent's frames, and
starts again at a virtual thread's carrier.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

_HEADING = re.compile(r'".*" (?:tid (?P<tid>\d+)|virtual, (?:on carrier tid (?P<carrier>\d+))?)')
_GROUP = re.compile(r'\d+ (?:virtual )?threads?\b[^"]*"(?P<name>.*?)"(?:, "|, \.|;|$)')
_FRAME = re.compile(r"  #(\d+) *")
_OF_THIS_THREAD = re.compile(r'^([^"]* of frame) #(\d+)')
_OF_A_THREAD = re.compile(r'((?::|->) stack of thread "(.*?)", frame) #(\d+)')
_KIND_COLUMN = 7


class Owner(NamedTuple):
    """A thread with frames on an OS thread's stack. With 0 for that, it is unmounted."""

    tid: int
    is_virtual: bool


def renumbered(
    text: str,
    levels_of: Callable[[Owner], dict[int, int] | None],
    owner_named: Callable[[str], Owner | None],
) -> str:
    """A frame that gdb does not have loses its number. A thread that it lacks keeps them all."""

    def number(owner: Owner | None, index: str) -> str:
        levels = levels_of(owner) if owner else {}
        level = index if levels is None else levels.get(int(index))
        return "" if level is None else f" #{level}"

    def with_numbers(line: str, owner: Owner | None) -> str:
        if frame := _FRAME.match(line):
            return f" {number(owner, frame[1])} ".ljust(_KIND_COLUMN) + line[frame.end() :]
        line = _OF_THIS_THREAD.sub(lambda it: it[1] + number(owner, it[2]), line)
        return _OF_A_THREAD.sub(lambda it: it[1] + number(owner_named(it[2]), it[3]), line)

    lines, owner = [], None
    for line in text.splitlines(keepends=True):
        if heading := _HEADING.match(line):
            owner = Owner(int(heading["tid"] or heading["carrier"] or 0), not heading["tid"])
        elif group := _GROUP.match(line):
            owner = owner_named(group["name"])
        lines.append(with_numbers(line, owner) if "#" in line else line)
    return "".join(lines)
