"""Java's variables in gdb's expressions."""

import ctypes
import json
import re
import struct

import gdb

from .frame_filter import Text, spelled
from .library import LibraryError
from .symbols import Symbols
from .tracker import Tracker, Trackers

_FORMATS = {"Z": "?", "B": "b", "C": "H", "S": "h", "I": "i", "J": "q", "F": "f", "D": "d"}
_BOXES = {"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"}
_NOT_JAVA_NUMBERS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_LIVE = 0


class _PrintOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("frame", ctypes.c_void_p),
        ("depth", ctypes.c_uint),
        ("first_element", ctypes.c_uint32),
        ("max_elements", ctypes.c_uint32),
        ("max_characters", ctypes.c_uint32),
        ("view", ctypes.c_int),
    )


def _read(tracker: Tracker, expression: str, frame: int | None = None) -> int:
    options = _PrintOptions(ctypes.sizeof(_PrintOptions), frame)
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


def read_in_selected_frame(tracker: Tracker, path: str) -> int:
    found = tracker.find(gdb.selected_frame())
    return _read(tracker, path, found[1].handle if found else None)


def as_gdb_value(tracker: Tracker, value: int) -> gdb.Value:
    """A number, a boolean or a String as itself, and any other object as its address."""
    lib = tracker.lib

    def text_of(function: str) -> str:
        pointer = lib.call(f"jvmscope_value_{function}", value)
        return ctypes.string_at(pointer).decode(errors="replace") if pointer else ""

    text, kind = text_of("text"), text_of("class") or text_of("type")
    if not text or ctypes.c_int(lib.call("jvmscope_value_status", value)).value != _LIVE:
        raise LibraryError(f"cannot compute with {lib.value_line(value)}")
    if kind.removeprefix("java.lang.") in _BOXES:
        kind = kind.removeprefix("java.lang.").lower()
    if kind in ("java.lang.String", "char", "character") and text != "null":
        literal = re.sub(
            r"\\.|\"", lambda it: {"\\'": "'", '"': '\\"'}.get(it[0], it[0]), text[1:-1]
        )
        characters = json.loads(f'"{literal}"', strict=False)
        return gdb.Value(characters if kind == "java.lang.String" else ord(characters))
    if kind == "boolean":
        return gdb.Value(text == "true")
    if kind in ("float", "double"):
        return gdb.Value(ctypes.c_float(float(text)).value if kind == "float" else float(text))
    if re.fullmatch(r"-?\d+", text):
        return gdb.Value(int(text))
    return gdb.Value(lib.call("jvmscope_value_object", value))


class JavaFunction(gdb.Function):
    """$java("order.items.size") is a Java variable of the selected frame, or a static field.
    A number, a boolean or a String is itself, and any other object is its address.
    """

    def __init__(self, trackers: Trackers) -> None:
        super().__init__("java")
        self._trackers = trackers

    def invoke(self, path: gdb.Value) -> gdb.Value:
        tracker = self._trackers.current()
        try:
            return as_gdb_value(tracker, read_in_selected_frame(tracker, path.string()))
        except LibraryError as error:
            raise gdb.GdbError(spelled(str(error))) from None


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
