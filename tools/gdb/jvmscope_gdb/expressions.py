"""Java's variables in gdb's expressions."""

import ctypes
import json
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

import gdb

from .failures import failing_as_gdb_does
from .frame_filter import Text, spelled
from .library import VALUE_LIVE, VALUE_TRUNCATED, LibraryError, PrintOptions
from .symbol_file import REFERENCE_TYPE
from .symbols import Symbols
from .tracker import Tracker, Trackers

_FORMATS = {"Z": "?", "B": "b", "C": "H", "S": "h", "I": "i", "J": "q", "F": "f", "D": "d"}
_BOXES = {"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"}
_NOT_JAVA_NUMBERS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


@dataclass(frozen=True)
class _Reference:
    address: int


_NULL = _Reference(0)


def _read(tracker: Tracker, expression: str, frame: int | None = None) -> int:
    options = PrintOptions(ctypes.sizeof(PrintOptions), frame)
    return tracker.moment().read("read_expression", expression.encode(), ctypes.byref(options))


def object_text(tracker: Tracker, reference: int) -> str:
    return tracker.lib.value_line(_read(tracker, hex(reference))) if reference else "null"


def primitive_text(letter: str, data: bytes) -> str:
    (value,) = struct.unpack_from(f"<{_FORMATS[letter]}", data)
    if letter == "C":
        return f"'{json.dumps(chr(value))[1:-1]}'"
    if letter == "F":  # the fewest digits that give the same float
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next((each for each in shorter if ctypes.c_float(each).value == value), value)
    text = str(value).lower()
    return _NOT_JAVA_NUMBERS.get(text, text)


def first_name(path: str) -> str:
    return re.split(r"[.[]", path)[0]


def _agents_copy(tracker: Tracker, name: str) -> gdb.Value | None:
    """Of a local that the library doubts, as one with no further use. The JVM has handed it out."""
    frame = gdb.selected_frame()
    found = tracker.find(frame)
    if not found or not found[0].at_stub or frame.level():
        return None
    symbol = next((each for each in stub_variables(frame) if each.name == name), None)
    if not symbol or tracker.lib.value_status(_read(tracker, name, found[1].handle)) == VALUE_LIVE:
        return None
    return symbol.value(frame)


def read_in_selected_frame(tracker: Tracker, path: str) -> int:
    found, name = tracker.find(gdb.selected_frame()), first_name(path)
    copy = _agents_copy(tracker, name)
    if copy is not None and copy.type.name == REFERENCE_TYPE and int(copy):
        path = hex(int(copy)) + path.removeprefix(name)
    return _read(tracker, path, found[1].handle if found else None)


def _unquoted(literal: str) -> str:
    text = re.sub(r"\\.|\"", lambda it: {"\\'": "'", '"': '\\"'}.get(it[0], it[0]), literal[1:-1])
    return str(json.loads(f'"{text}"', strict=False))


def _plain(tracker: Tracker, value: int) -> float | str | _Reference:
    lib = tracker.lib
    text = (lib.value_text(value) or b"").decode(errors="replace")
    kind = (lib.value_class(value) or lib.value_type(value) or b"").decode(errors="replace")
    is_cut = kind == "java.lang.String" and lib.value_flags(value) & VALUE_TRUNCATED
    if not text or is_cut or lib.value_status(value) != VALUE_LIVE:
        raise LibraryError(f"cannot compute with {lib.value_line(value)[:200]}")
    if text == "null":
        return _NULL
    if kind.removeprefix("java.lang.") in _BOXES:
        kind = kind.removeprefix("java.lang.").lower()
    if kind == "java.lang.String":
        return _unquoted(text)
    if kind in ("char", "character"):
        return ord(_unquoted(text))
    if kind == "boolean":
        return text == "true"
    if kind in ("float", "double"):
        return ctypes.c_float(float(text)).value if kind == "float" else float(text)
    return int(text) if re.fullmatch(r"-?\d+", text) else _Reference(lib.value_object(value))


def _value_of(tracker: Tracker, path: str) -> float | str | _Reference:
    copy = _agents_copy(tracker, path)
    if copy is None or (copy.type.name == REFERENCE_TYPE and int(copy)):
        return _plain(tracker, read_in_selected_frame(tracker, path))
    if copy.type.name == REFERENCE_TYPE:
        return _NULL
    if copy.type.code == gdb.TYPE_CODE_BOOL:
        return bool(copy)
    return float(copy) if copy.type.code == gdb.TYPE_CODE_FLT else int(copy)


def gdb_value(tracker: Tracker, path: str) -> gdb.Value:
    """A number, a boolean or a String as itself, and any other object as its address."""
    value = _value_of(tracker, path)
    return gdb.Value(value.address if isinstance(value, _Reference) else value)


def _number(tracker: Tracker, path: str) -> float:
    value = _value_of(tracker, path)
    if isinstance(value, str | _Reference):
        kind = "a String" if isinstance(value, str) else "an object" if value.address else "null"
        raise LibraryError(f"{path} is {kind}, which is no number")
    return value


def _equals(tracker: Tracker, left: str, right: str) -> bool:
    def operand(text: str) -> float | str | _Reference:
        if text.startswith('"'):
            return _unquoted(text)
        return _NULL if text == "null" else _value_of(tracker, text)

    return operand(left) == operand(right)


class JavaFunction(gdb.Function):
    """A convenience function whose arguments are strings."""

    def __init__(
        self, name: str, summary: str, trackers: Trackers, compute: Callable[..., object]
    ) -> None:
        self.__doc__ = summary
        super().__init__(name)
        self._trackers, self._compute = trackers, compute

    def invoke(self, *arguments: gdb.Value) -> object:
        with failing_as_gdb_does(self._trackers.current()) as tracker:
            try:
                return self._compute(tracker, *(each.string("utf-8") for each in arguments))
            except (TypeError, ValueError) as error:  # in the arguments
                raise gdb.GdbError(str(error)) from None


def define_functions(trackers: Trackers) -> None:
    java = (
        '$java("order.items.size") is a Java variable of the selected frame, or a static field.\n'
        "A number, a boolean or a String is itself, and any other object is its address."
    )
    JavaFunction("java", java, trackers, gdb_value)
    JavaFunction(
        "_java_number", "As $java, but anything else than a number fails.", trackers, _number
    )
    equals = "Whether two Java values are equal: Strings and boxes by content, others by identity."
    JavaFunction("_java_equals", equals, trackers, _equals)


class StubPrinter:
    """Has gdb show a stub's variables as the library words them."""

    name = "jvmscope-stub"
    enabled = True

    def __init__(self, trackers: Trackers, symbols: Symbols) -> None:
        self._trackers, self._symbols = trackers, symbols
        self._text = trackers.safely(self._text_of, None)

    def __call__(self, value: gdb.Value) -> Text | None:
        return self._text(value) if self._symbols.owns(value.type.objfile) else None

    def _text_of(self, value: gdb.Value) -> Text | None:
        frame = gdb.newest_frame()
        found = self._trackers.current().find(frame)
        if value.address is None or not found:
            return None
        for symbol in stub_variables(frame):
            if symbol.value(frame).address == value.address:
                texts = {each.name: each.text for each in found[0].variables(found[1])}
                return Text(spelled(texts.get(symbol.name, "<optimized out>")))
        return None


def stub_variables(frame: gdb.Frame) -> list[gdb.Symbol]:
    """Those of a Java frame that gdb knows by itself."""
    variables: list[gdb.Symbol] = []
    block = frame.block() if frame.function() else None
    while block and not block.is_static:
        variables += block
        block = block.superblock
    return variables
