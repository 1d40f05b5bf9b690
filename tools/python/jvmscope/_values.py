"""The target's values as Python's. One that is not known for certain never passes for a value."""

import functools
import re
import struct
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from typing import Any, NoReturn

from . import _abi
from ._session import Error, Handle, UnknownValueError, decoded, options

_ARRAY_PAGE = 256
_LARGEST_PAGE = 100_000  # the library shows no more than 200,000 values at once
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}
_WORDS = {"null": None, "true": True, "false": False}


@dataclass(frozen=True, eq=False)
class Unknown:
    """Stands where there is no certain value. Comparing or testing it raises UnknownValueError."""

    status: str
    """"entry", "stale", "optimized-out", "unreadable" or "truncated"."""
    reason: str | None = None
    earlier: Any = None
    """What a parameter was on entry, or what is left in a stale slot of a primitive."""

    def _refuse(self, *_: object) -> NoReturn:
        raise UnknownValueError(
            f"the value is {self.status}" + f": {self.reason}" * bool(self.reason)
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()

    __bool__ = __eq__ = __iter__ = __len__ = __getitem__ = _refuse
    __hash__ = object.__hash__


@dataclass(frozen=True)
class TraceLine:
    class_name: str
    method: str
    file: str | None
    line: int | None


def _expanded(value: Handle, **limits: int) -> Handle:
    return value.other(value.call("read_members", options(_abi.PrintOptions, depth=1, **limits)))


def _members(value: Handle) -> list[Handle]:
    count = value.call("value_member_count")
    return [value.other(value.call("value_member", index)) for index in range(count)]


def _contents(value: Handle) -> _abi.Contents | None:
    address = value.call("value_contents")
    return _abi.Contents.from_address(address) if address else None


class Object:
    """A Java object. Its attributes are its fields, and it equals only the same object.

    It has no attributes of its own that a field's name could collide with: see `class_of`.
    """

    def __init__(self, value: Handle) -> None:
        self._jvmscope_value = value
        self._jvmscope_identity = value.call("value_object") or -value.pointer

    @functools.cached_property
    def _jvmscope_fields(self) -> dict[str, Handle]:
        """A superclass's come first, so a field that hides another wins."""
        members = _members(self._jvmscope_value)
        return {name: member for member in members if (name := member.call("value_name"))}

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_jvmscope_", "__")):
            raise AttributeError(name)
        self._jvmscope_value.check()
        if name not in self._jvmscope_fields:
            raise AttributeError(f"{class_of(self)} has no field {name!r}")
        return convert(self._jvmscope_fields[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._jvmscope_fields]

    def __eq__(self, other: object) -> bool:
        self._jvmscope_value.check()
        if not isinstance(other, Object):
            return NotImplemented
        other._jvmscope_value.check()
        same_jvm = self._jvmscope_value.session is other._jvmscope_value.session
        return same_jvm and self._jvmscope_identity == other._jvmscope_identity

    def __hash__(self) -> int:
        return hash(self._jvmscope_identity)

    def __repr__(self) -> str:
        value = self._jvmscope_value
        if value.stale:
            return "<an object of an earlier moment>"
        text = value.call("value_text") or f"scalar-replaced {class_of(self)}"
        note = value.call("value_summary") or value.call("value_detail")
        return f"<{text} ({note})>" if note else f"<{text}>"


class Enum(Object):
    """A constant, which also equals its name."""

    def __str__(self) -> str:
        return str(self._jvmscope_value.call("value_text"))

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else super().__eq__(other)

    def __hash__(self) -> int:
        return hash(str(self))


class _Items(Object, Sequence[Any]):
    def _jvmscope_item(self, index: int) -> Handle:
        raise NotImplementedError

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [convert(self._jvmscope_item(each)) for each in chosen]
        return convert(self._jvmscope_item(chosen))

    def __eq__(self, other: object) -> bool:
        return list(self) == other if isinstance(other, list) else super().__eq__(other)

    __hash__ = Object.__hash__


class Array(_Items):
    """Its elements are read as they are asked for."""

    def __init__(self, value: Handle) -> None:
        super().__init__(value)
        self._jvmscope_pages: dict[int, list[Handle]] = {}

    def __len__(self) -> int:
        return int(self._jvmscope_value.call("value_length"))

    def _jvmscope_item(self, index: int) -> Handle:
        value, pages = self._jvmscope_value, self._jvmscope_pages
        replaced = not value.call("value_object")
        first = 0 if replaced else index - index % _ARRAY_PAGE
        if first not in pages:
            pages[first] = _members(_expanded(value, first_element=first, max_elements=_ARRAY_PAGE))
        if index - first >= len(pages[first]):
            raise UnknownValueError(f"element {index} of {self!r} cannot be read")
        return pages[first][index - first]

    def __bytes__(self) -> bytes:
        if class_of(self) != "[B":
            raise TypeError(f"{self!r} is no byte[]")
        return struct.pack(f"{len(self)}b", *self)


def _read_whole(value: Handle) -> tuple[list[Handle], list[Handle]]:
    """A collection's keys, if it has any, and its values."""
    keys: list[Handle] = []
    values: list[Handle] = []
    while True:
        limits = {"first_element": len(values), "max_elements": _LARGEST_PAGE}
        page = _contents(_expanded(value, view=_abi.VIEW_CONTENTS, **limits))
        if not page or page.changing:
            why = "was caught in mid-change" if page else "cannot be read whole"
            raise UnknownValueError(f"{value.call('value_text')} {why}")
        keys += map(value.other, page.keys[: page.count] if page.keys else ())
        values += map(value.other, page.values[: page.count])
        if not page.truncated:
            return keys, values


class Collection(_Items):
    """A list, set or queue of the class library, in the order of its iterator."""

    @functools.cached_property
    def _jvmscope_items(self) -> list[Handle]:
        return _read_whole(self._jvmscope_value)[1]

    def __len__(self) -> int:
        self._jvmscope_value.check()
        return len(self._jvmscope_items)

    def _jvmscope_item(self, index: int) -> Handle:
        return self._jvmscope_items[index]


class _Entries(ItemsView[Any, Any]):
    _mapping: "Map"

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return ((key, convert(value)) for key, value in self._mapping._jvmscope_entries())


class _MapValues(ValuesView[Any]):
    _mapping: "Map"

    def __iter__(self) -> Iterator[Any]:
        return (convert(value) for _, value in self._mapping._jvmscope_entries())


class Map(Object, Mapping[Any, Any]):
    """A map of the class library. Keys are compared as Python compares them."""

    @functools.cached_property
    def _jvmscope_pairs(self) -> list[tuple[Any, Handle]]:
        keys, values = _read_whole(self._jvmscope_value)
        return list(zip(map(convert, keys), values, strict=True))

    @functools.cached_property
    def _jvmscope_index(self) -> dict[Any, list[Handle]]:
        index: dict[Any, list[Handle]] = {}
        for key, value in self._jvmscope_pairs:
            if isinstance(key, Unknown):
                raise UnknownValueError(f"a key of {self!r} is {key.status}")
            index.setdefault(key, []).append(value)
        return index

    def _jvmscope_entries(self) -> list[tuple[Any, Handle]]:
        self._jvmscope_value.check()
        return self._jvmscope_pairs

    def __getitem__(self, key: Any) -> Any:
        self._jvmscope_value.check()
        value, *others = self._jvmscope_index[key]
        if others:  # such as an Integer and a Long
            raise Error(f"{len(others) + 1} keys of {self!r} equal {key!r}; use items()")
        return convert(value)

    def __iter__(self) -> Iterator[Any]:
        return (key for key, _ in self._jvmscope_entries())

    def __len__(self) -> int:
        return len(self._jvmscope_entries())

    def items(self) -> ItemsView[Any, Any]:
        return _Entries(self)

    def values(self) -> ValuesView[Any]:
        return _MapValues(self)

    def __eq__(self, other: object) -> bool:
        return dict(self) == other if isinstance(other, dict) else super().__eq__(other)

    __hash__ = Object.__hash__


@dataclass(frozen=True)
class CValue:
    """A variable of a native frame, as the command words it. `Frame.evaluate` reads its parts."""

    type: str | None
    text: str

    def __int__(self) -> int:
        return int(self.text.split()[0], 0)

    def __float__(self) -> float:
        return float(self.text)


def class_of(target: Object) -> str:
    """As Class.getName() has it."""
    return str(target._jvmscope_value.call("value_class"))


def address_of(target: Object) -> int | None:
    """None for an object that the compiler replaced by its fields."""
    return target._jvmscope_value.call("value_object") or None


def fields_of(target: Object) -> dict[str, Any]:
    """Also those whose names are no attributes, such as `this$0`, or `values` of a map."""
    target._jvmscope_value.check()
    return {name: convert(value) for name, value in target._jvmscope_fields.items()}


def trace_of(throwable: Object) -> list[TraceLine]:
    contents = _contents(throwable._jvmscope_value)
    if not contents or contents.values:
        raise UnknownValueError(f"{throwable!r} is no Throwable whose trace can be read")
    lines = (line.contents for line in contents.trace[: contents.trace_count])
    return [
        TraceLine(
            decoded(it.class_name),
            decoded(it.method),
            it.file and decoded(it.file),
            it.line or None,
        )
        for it in lines
    ]


def _unescape(match: re.Match[str]) -> str:
    escape = match[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPES.get(escape, escape)


def _simple(value: Handle) -> Any:
    """A primitive, a box, a String or null."""
    if value.call("value_flags") & _abi.VALUE_TRUNCATED:
        value = _expanded(value, max_characters=value.call("value_length"))
    text = value.call("value_text")
    if text is None:
        return _unknown(value)
    if value.call("value_flags") & _abi.VALUE_TRUNCATED:
        return Unknown("truncated", f"it has {value.call('value_length')} characters")
    if text[0] in "\"'":
        return re.sub(r"\\(u....|.)", _unescape, text[1:-1])
    if text in _WORDS:
        return _WORDS[text]
    if text.removeprefix("-").isdigit():
        return int(text)
    # The shortest digits of a float are not those of the same number as a double.
    if (value.call("value_class") or value.call("value_type")) in ("float", "java.lang.Float"):
        return struct.unpack("f", struct.pack("f", float(text)))[0]
    return float(text)


def _object(value: Handle) -> Object | Unknown:
    if value.call("value_flags") & _abi.VALUE_ARRAY:
        return Array(value)
    value = _expanded(value, view=_abi.VIEW_BOTH, max_elements=1)
    text, contents = value.call("value_text"), _contents(value)
    if text is None:
        return _unknown(value)
    if contents and contents.values:
        return Map(value) if contents.keys else Collection(value)
    return Object(value) if text.startswith(f"{value.call('value_class')}@") else Enum(value)


def _unknown(value: Handle, earlier: Any = None) -> Unknown:
    status = value.session.call("value_status_name", value.call("value_status"))
    return Unknown(status, value.call("value_detail"), earlier)


def evaluate(handle: Handle, expression: str, frame: int | None = None) -> Any:
    """`handle` is any of the present moment."""
    handle.check()
    if "\0" in expression:
        raise ValueError("embedded null character")
    session, wanted = handle.session, options(_abi.PrintOptions, frame=frame)
    found = session.call("read_expression", session.pointer, expression.encode(), wanted)
    return convert(handle.other(found))


def object_at(handle: Handle, address: int) -> Any:
    return evaluate(handle, hex(address)) if address else None


def convert(value: Handle) -> Any:
    flags, text = value.call("value_flags"), value.call("value_text")
    if flags & _abi.VALUE_SCALAR_REPLACED and flags & _abi.VALUE_EXPANDED:
        return Array(value) if flags & _abi.VALUE_ARRAY else Object(value)
    if text is None:
        return _unknown(value)
    if flags & _abi.VALUE_NATIVE:
        address = value.call("value_object")
        result = object_at(value, address) if address else CValue(value.call("value_type"), text)
    elif value.call("value_class") and not flags & _abi.VALUE_SIMPLE:
        result = _object(value)
    elif text.startswith("0x"):  # a stale reference, which may not be followed
        return _unknown(value)
    else:
        result = _simple(value)
    return result if value.call("value_status") == _abi.VALUE_LIVE else _unknown(value, result)
