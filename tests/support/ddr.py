"""OpenJ9's DDR blob in a core: where each entry is, so that a test can read it or change it."""

import contextlib
import mmap
import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from support.mutator import Mutator
from support.product import Product

_EYECATCHER = b"J9VMRAS\0\x55\xaa\x55\xaa"
_BLOB_POINTER = 24
_HEADER = struct.Struct("<8x3I")  # the sizes of the types and of the strings, the types' count
_TYPE = struct.Struct("<5I")  # name, base, size, fields, constants
_MEMBER_SIZE = 12  # a field's name, type and offset, or a constant's name and value
_LOW_HALF = 2**32 - 1


class OpenJ9Core(Mutator):
    """An entry is named `Type.field` for an offset, `Type` for a size, or as its constant is."""

    def __init__(self, product: Product, core: Path, content: mmap.mmap, seed: str) -> None:
        super().__init__(product, core, content, seed)
        self._ras = content.find(_EYECATCHER)
        self.entries: dict[str, int] = {}  # where each value is in the file
        self.constants: set[str] = set()
        self._names: dict[str, int] = {}
        self._index(self.at(self.word(self._ras + _BLOB_POINTER)))

    def _index(self, blob: int) -> None:
        types_size, _, count = _HEADER.unpack_from(self.content, blob)
        strings = blob + _HEADER.size + types_size

        def name_at(record: int) -> str:
            start = strings + (self.word(record) & _LOW_HALF)
            return self.content[start + 2 : start + 2 + (self.word(start) & 0xFFFF)].decode()

        at = blob + _HEADER.size
        for _ in range(count):
            owner, (*_, fields, constants) = name_at(at), _TYPE.unpack_from(self.content, at)
            self.entries[owner] = at + 8
            at += _TYPE.size
            for index in range(fields + constants):
                name = f"{owner}.{name_at(at)}" if index < fields else name_at(at)
                self.entries.setdefault(name, at + (8 if index < fields else 4))
                self._names.setdefault(name, at)
                if index >= fields:
                    self.constants.add(name)
                at += _MEMBER_SIZE

    def at(self, address: int) -> int:
        offset = self.offset(address)
        assert offset is not None, f"{address:#x} is not in the core"
        return offset

    def entry(self, name: str) -> int:
        word = self.word(self.entries[name])
        return word if name in self.constants else word & _LOW_HALF

    def _with_low_half(self, offset: int, value: int) -> AbstractContextManager[None]:
        return self.applied({offset: self.word(offset) & ~_LOW_HALF | value & _LOW_HALF})

    @contextlib.contextmanager
    def with_entries(self, values: dict[str, int | None]) -> Iterator[None]:
        """None takes a field or a constant out of the blob."""
        with contextlib.ExitStack() as stack:
            for name, value in values.items():
                if value is None:
                    stack.enter_context(self._with_low_half(self._names[name], _LOW_HALF))
                elif name in self.constants:
                    stack.enter_context(self.applied({self.entries[name]: value % 2**64}))
                else:
                    stack.enter_context(self._with_low_half(self.entries[name], value))
            yield

    def follow(self, address: int, *fields: str) -> int:
        for name in fields:
            address = self.word(self.at(address + self.entry(name)))
        return address

    def with_field(self, address: int, name: str, value: int) -> AbstractContextManager[None]:
        return self.applied({self.at(address + self.entry(name)): value})

    def class_of(self, expression: str) -> int:
        address = int(self.product.json("print", self.core, expression)["address"], 16)
        return self.word(self.at(address)) & 0xFFFFFF00

    @property
    def vm(self) -> int:
        return self.word(self._ras + self.entry("J9RAS.vm"))


@contextlib.contextmanager
def opened(product: Product, path: Path, seed: str = "") -> Iterator[OpenJ9Core]:
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        yield OpenJ9Core(product, path, content, seed)
