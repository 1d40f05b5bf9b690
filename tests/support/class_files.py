"""Edits the debug information of class files, as other compilers than javac would write it."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_UTF8, _LONG, _DOUBLE = 1, 5, 6
# The size of every other constant, by its tag.
_CONSTANT_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2}
_CONSTANT_SIZES |= {17: 4, 18: 4, 19: 2, 20: 2}
_HANDLER_SIZE = 8

Attributes = dict[str, bytes]


class Variable(NamedTuple):
    start: int
    length: int
    name: str
    descriptor: str
    slot: int


@dataclass
class _Member:
    head: bytes  # its access, name and descriptor
    attributes: Attributes


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0

    def take(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def number(self, size: int = 2) -> int:
        return int.from_bytes(self.take(size), "big")


class ClassFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        reader = _Reader(path.read_bytes())
        self._version = reader.take(8)
        self._pool = [b""]
        count = reader.number()
        while len(self._pool) < count:
            start, tag = reader.position, reader.number(1)
            reader.take(reader.number() if tag == _UTF8 else _CONSTANT_SIZES[tag])
            self._pool.append(reader.data[start : reader.position])
            self._pool += [b""] * (tag in (_LONG, _DOUBLE))
        start = reader.position
        reader.take(6)
        reader.take(2 * reader.number())
        self._head = reader.data[start : reader.position]
        self._fields, self._methods = (
            [_Member(reader.take(6), self._attributes(reader)) for _ in range(reader.number())]
            for _ in range(2)
        )
        self.attributes = self._attributes(reader)

    def _text(self, index: int) -> str:
        return self._pool[index][3:].decode(errors="replace")

    def _index(self, text: str) -> int:
        constant = struct.pack(">BH", _UTF8, len(text.encode())) + text.encode()
        if constant not in self._pool:
            self._pool.append(constant)
        return self._pool.index(constant)

    def _attributes(self, reader: _Reader) -> Attributes:
        return {
            self._text(reader.number()): reader.take(reader.number(4))
            for _ in range(reader.number())
        }

    def _encode(self, attributes: Attributes) -> bytes:
        return struct.pack(">H", len(attributes)) + b"".join(
            struct.pack(">HI", self._index(name), len(body)) + body
            for name, body in attributes.items()
        )

    def _code(self, method: str) -> tuple[_Member, bytes, Attributes]:
        """The method, its code up to the attributes, and those."""
        (member,) = (m for m in self._methods if self._text(_Reader(m.head[2:]).number()) == method)
        reader = _Reader(member.attributes["Code"])
        reader.take(4)
        reader.take(reader.number(4))
        reader.take(_HANDLER_SIZE * reader.number())
        return member, reader.data[: reader.position], self._attributes(reader)

    def _rows(self, method: str, table: str, shape: str) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(shape, self._code(method)[2][table][2:]))

    def _set_rows(self, method: str, table: str, rows: list[bytes]) -> None:
        member, code, attributes = self._code(method)
        attributes[table] = struct.pack(">H", len(rows)) + b"".join(rows)
        member.attributes["Code"] = code + self._encode(attributes)

    def variables(self, method: str) -> dict[str, Variable]:
        rows = self._rows(method, "LocalVariableTable", ">5H")
        return {
            self._text(name): Variable(start, length, self._text(name), self._text(kind), slot)
            for start, length, name, kind, slot in rows
        }

    def set_variables(self, method: str, variables: list[Variable]) -> None:
        rows = [
            struct.pack(">5H", start, length, self._index(name), self._index(descriptor), slot)
            for start, length, name, descriptor, slot in variables
        ]
        self._set_rows(method, "LocalVariableTable", rows)

    def renumber_lines(self, method: str, new_lines: dict[int, int]) -> None:
        rows = self._rows(method, "LineNumberTable", ">2H")
        changed = [struct.pack(">2H", bci, new_lines.get(line, line)) for bci, line in rows]
        self._set_rows(method, "LineNumberTable", changed)

    def add_texts(self, *texts: str) -> None:
        """To the end of the constant pool, unless it has them."""
        for text in texts:
            self._index(text)

    def set_source_file(self, name: str) -> None:
        self.attributes["SourceFile"] = struct.pack(">H", self._index(name))

    def save(self) -> None:
        members = b"".join(
            struct.pack(">H", len(group))
            + b"".join(member.head + self._encode(member.attributes) for member in group)
            for group in (self._fields, self._methods)
        )
        rest = self._head + members + self._encode(self.attributes)
        pool = struct.pack(">H", len(self._pool)) + b"".join(self._pool)
        self._path.write_bytes(self._version + pool + rest)
