"""Has the plug-in evaluate a Java breakpoint's condition, as `print` would.

Left to itself, gdb takes an object for a number, takes a C symbol for a name that it does not know,
and never stops at a pending breakpoint whose condition it cannot parse.
"""

import re

import gdb

from .expressions import JavaFunction
from .front_end import output_of
from .session import WORD_MASK
from .tracker import Tracker, Trackers
from .translation import Scope, call_with

_NAME = "jvm_if"
_UNPARSED = re.compile(r"<PENDING> .*?(?: thread (?P<thread>\d+))?(?: -f\S*)? if\b *(?P<text>.+)")


def _holds(tracker: Tracker, text: str) -> bool:
    pc = gdb.newest_frame().pc() & WORD_MASK
    if tracker.stubs and pc in tracker.stubs:
        text = Scope(tracker).translate(text, only_java=True)
    return bool(gdb.parse_and_eval(text))


def define(trackers: Trackers) -> None:
    summary = """$jvm_if("count == 7") is a condition in the language of the frame that stops."""
    JavaFunction(_NAME, summary, trackers, _holds)


def adopt(breakpoint: gdb.Breakpoint) -> None:
    """Not for a pending one, which gdb 13 would then disable."""
    text = breakpoint.condition
    if text and not text.startswith(f"${_NAME}("):
        breakpoint.condition = call_with(_NAME, text)


def rescue(pending: gdb.Breakpoint) -> bool:
    """True if only its condition has kept gdb 13 from resolving it, and no longer does."""
    unparsed = _UNPARSED.search(output_of(f"info breakpoints {pending.number}"))
    if not unparsed or pending.condition:
        return False
    try:
        gdb.decode_line(pending.location)
    except gdb.error:
        return False
    if unparsed["thread"]:
        pending.thread = int(unparsed["thread"])
    pending.condition = call_with(_NAME, unparsed["text"])
    return True
