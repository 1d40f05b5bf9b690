"""Gives the frames in a command's output the numbers that gdb's `frame` takes.

The library counts neither inlined C functions nor tail calls, does count the agent's frames, and
starts again at a virtual thread's carrier.
"""

import re
from collections.abc import Callable

_HEADING = re.compile(r'.*" (?:tid (?P<tid>\d+)|virtual, (?:on carrier tid (?P<carrier>\d+))?)')
_FRAME = re.compile(r"  #(\d+) *")
_KIND_COLUMN = 7

# For a tid, and whether it is the virtual thread there: gdb's level for each of the library's.
Levels = Callable[[int, bool], dict[int, int] | None]


def renumbered(text: str, levels_of: Levels) -> str:
    """A frame that gdb does not have loses its number. A thread that it lacks keeps them all."""
    lines, levels = text.splitlines(keepends=True), None
    for row, line in enumerate(lines):
        if not line.startswith(" ") and (heading := _HEADING.match(line)):
            tid = int(heading["tid"] or heading["carrier"] or 0)
            levels = levels_of(tid, bool(heading["carrier"]))
        elif levels is not None and (frame := _FRAME.match(line)):
            level = levels.get(int(frame[1]))
            number = "" if level is None else f"  #{level} "
            lines[row] = number.ljust(_KIND_COLUMN) + line[frame.end() :]
    return "".join(lines)
