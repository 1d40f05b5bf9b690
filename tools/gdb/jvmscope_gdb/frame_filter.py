"""Gives Java frames their names, lines and values in `bt` and in MI's stack commands."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from .stack import Frame, Place, Stack, Variable
from .tracker import Trackers
from .unwinder import disable_rivals


def source_file(name: str) -> Path | None:
    """Looks in gdb's source directories."""
    for directory in str(gdb.parameter("directories")).split(":"):
        path = Path(directory.replace("$cwd", "."), name.lstrip("/"))
        with contextlib.suppress(OSError):
            if path.is_file():
                return path.absolute()
    return None


def spelled(text: str) -> str:
    """gdb refuses what its character sets lack, as in the C locale, so Java's escapes stand in."""
    if text.isascii() or gdb.host_charset() == gdb.target_charset() == "UTF-8":
        return text
    return re.sub(r"[^\0-\x7f]", lambda match: json.dumps(match[0])[1:-1], text)


@dataclass
class Text:
    text: str

    def to_string(self) -> str:
        return self.text


class TextPrinter:
    """gdb prints only values, and would quote a string. So a number stands for each text."""

    name = "jvmscope"
    enabled = True
    _FIRST = 0x4A564D53 << 32

    def __init__(self) -> None:
        self._texts: list[Text] = []

    def value(self, text: str) -> gdb.Value:
        self._texts.append(Text(spelled(text)))
        return gdb.Value(self._FIRST + len(self._texts) - 1)

    def clear(self) -> None:
        self._texts.clear()

    def __call__(self, value: gdb.Value) -> Text | None:
        if not self._texts or (value.type.code, value.type.sizeof) != (gdb.TYPE_CODE_INT, 8):
            return None
        if value.is_lazy or value.is_optimized_out:
            return None
        index = int(value) - self._FIRST
        return self._texts[index] if 0 <= index < len(self._texts) else None


@dataclass
class _Symbol:
    _name: str
    _value: gdb.Value

    def symbol(self) -> str:
        return self._name

    def value(self) -> gdb.Value:
        return self._value


class _GeneratedFrame(FrameDecorator):
    def __init__(self, base: FrameDecorator, owner: "Filter", stack: Stack, frame: Frame) -> None:
        super().__init__(base)
        self._owner, self._stack, self._frame = owner, stack, frame
        place = stack.place(frame)
        self._function = spelled(stack.name(frame) + place.note + stack.caveats(frame))
        self._line = place.line
        self._file = owner.path(place) if self._line else None

    def function(self) -> str:
        return self._function

    def filename(self) -> str | None:
        return self._file

    def line(self) -> int | None:
        return self._line if self._file else None

    def frame_args(self) -> list[_Symbol]:
        return [self._symbol(each) for each in self._variables if each.parameter]

    def frame_locals(self) -> list[_Symbol]:
        return [self._symbol(each) for each in self._variables if not each.parameter]

    @cached_property
    def _variables(self) -> list[Variable]:
        return self._owner.variables(self._stack, self._frame)

    def _symbol(self, variable: Variable) -> _Symbol:
        return _Symbol(spelled(variable.name), self._owner.printer.value(variable.text))


class _NativeFrame(FrameDecorator):
    """One that has something to be said of it, or that a filter would leave with no name."""

    def __init__(self, base: FrameDecorator, caveats: str) -> None:
        super().__init__(base)
        self._caveats = spelled(caveats)

    def function(self) -> str:
        return (self.inferior_frame().name() or "??") + self._caveats


def _has_no_location(argument: Any) -> bool:
    symbol = argument.symbol()
    return isinstance(symbol, gdb.Symbol) and symbol.addr_class == gdb.SYMBOL_LOC_OPTIMIZED_OUT


class _OptimizedFrame(FrameDecorator):
    """gdb's MI loops for ever on a filtered frame's parameter that has no location."""

    def __init__(self, base: FrameDecorator, printer: TextPrinter) -> None:
        super().__init__(base)
        self._arguments = [
            _Symbol(each.symbol().print_name, printer.value("<optimized out>"))
            if _has_no_location(each)
            else each
            for each in base.frame_args() or ()
        ]

    def frame_args(self) -> list[Any]:
        return self._arguments


class Filter:
    name = "jvmscope"
    priority = 200  # above the usual, so that this is asked before any rival

    def __init__(self, trackers: Trackers) -> None:
        self.printer = TextPrinter()
        self.variables = trackers.safely(self._variables, list[Variable]())
        self._trackers = trackers
        self._wanted = True
        self._applies = trackers.safely(self._has_generated_frames, False)
        self._decorate = trackers.safely(self._decorated, None)
        self._paths: dict[str, Path | None] = {}

    @property
    def enabled(self) -> bool:
        """Any filter changes how gdb prints native frames, so a stack of only those gets none."""
        return self._wanted and self._applies()

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._wanted = wanted

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        self.printer.clear()
        self._paths.clear()
        for frame in frames:
            yield self._decorate(frame) or frame
        self.printer.clear()

    def path(self, place: Place) -> str | None:
        """A whole path where the source is at hand, so that an editor can open it."""
        name = place.source_name
        if name not in self._paths:
            self._paths[name] = source_file(name)
        return spelled(str(self._paths[name] or place.file)) or None

    def _has_generated_frames(self) -> bool:
        tracker = self._trackers.current()
        if not tracker.has_vm or not gdb.selected_thread() or gdb.selected_thread().is_running():
            return False
        disable_rivals()
        gdb.newest_frame()  # which has the unwinder begin a chain
        chain = tracker.selected_chain()
        return bool(chain and tracker.stack(chain).has_generated_frames)

    def _variables(self, stack: Stack, frame: Frame) -> list[Variable]:
        return stack.variables(frame) if self._trackers.current().has_vm else []

    def _decorated(self, base: FrameDecorator) -> FrameDecorator | None:
        theirs = base.inferior_frame()
        found = self._trackers.current().find(theirs)
        if found and found[1].generated:
            return _GeneratedFrame(base, self, *found)
        caveats = found[0].caveats(found[1]) if found and found[1].claimed else ""
        nameless = theirs.type() == gdb.NORMAL_FRAME and not theirs.name()
        frame = _NativeFrame(base, caveats) if caveats or nameless else base
        if any(map(_has_no_location, base.frame_args() or ())):
            return _OptimizedFrame(frame, self.printer)
        return frame
