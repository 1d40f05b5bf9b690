"""Edits the tables in which HotSpot describes itself, in a core, to imitate other builds."""

import contextlib
import re
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support import damage
from support.jvm import Jvm
from support.paths import ROOT

WORD = struct.Struct("<Q")
_LAYOUT = ROOT / "src" / "hotspot" / "layout" / "layout.def"
_LONGEST_NAME = 256


@dataclass(frozen=True)
class Row:
    """Addresses in the JVM."""

    kind: str  # "field", "static", "Type", "IntConstant", "LongConstant" or "flag"
    name_slot: int
    value_slot: int  # of an offset, a size or a constant; of the address of a static or a flag
    value: int
    holder_slot: int = 0


def names_in_use() -> list[str]:
    """Every name that jvmscope looks up in the tables, on any release."""
    return re.findall(r'"([^"]+)"', _LAYOUT.read_text())


class Tables:
    """Reads the tables of a live JVM, which it then ends. `rows` has the flags too."""

    def __init__(self, jvm: Jvm) -> None:
        maps = Path(f"/proc/{jvm.pid}/maps").read_text().splitlines()
        libjvm = next(line for line in maps if line.endswith("/libjvm.so"))
        symbols = subprocess.check_output(["nm", "-D", libjvm.split()[-1]], text=True)
        self._exports = {
            name: _start(libjvm) + int(value, 16)
            for value, name in re.findall(r"^(\w+) \w gHotSpotVM(\w+)", symbols, re.MULTILINE)
        }
        # The launcher's first thread only waits, far from this end of its stack.
        self._spare = _start(next(line for line in maps if line.endswith("[stack]")))
        self._undo: list[tuple[int, bytes]] = []
        self.rows: dict[str, Row] = {}
        with Path(f"/proc/{jvm.pid}/mem").open("rb", buffering=0) as self._memory:
            self._read_fields()
            self._read_numbers("Type", "TypeName", "Size")
            self._read_numbers("IntConstant", "Name", "Value")
            self._read_numbers("LongConstant", "Name", "Value")
            self._read_flags()
        self.core = jvm.core()

    def _word(self, address: int) -> int:
        self._memory.seek(address)
        return int(WORD.unpack(self._memory.read(WORD.size))[0])

    def _text(self, slot: int) -> str:
        self._memory.seek(self._word(slot))
        return self._memory.read(_LONGEST_NAME).partition(b"\0")[0].decode()

    def _entries(self, table: str, *columns: str) -> Iterator[list[int]]:
        offsets = [self._word(self._exports[f"{table}Entry{name}Offset"]) for name in columns]
        entry = self._word(self._exports[f"{table}s"])
        while self._word(entry + offsets[0]):
            yield [entry + offset for offset in offsets]
            entry += self._word(self._exports[f"{table}EntryArrayStride"])

    def _read_fields(self) -> None:
        columns = ("TypeName", "FieldName", "IsStatic", "Offset", "Address")
        for holder, name, is_static, offset, address in self._entries("Struct", *columns):
            kind, slot = ("static", address) if self._word(is_static) & 1 else ("field", offset)
            row = Row(kind, name, slot, self._word(slot), holder)
            self.rows[f"{self._text(holder)}::{self._text(name)}"] = row

    def _read_numbers(self, table: str, *columns: str) -> None:
        for name, value in self._entries(table, *columns):
            self.rows[self._text(name)] = Row(table, name, value, self._word(value))

    def _read_flags(self) -> None:
        record = "JVMFlag" if "JVMFlag" in self.rows else "Flag"
        first, count = (
            self._word(self.rows[f"{record}::{it}"].value) for it in ("flags", "numFlags")
        )
        for flag in range(first, first + count * self.rows[record].value, self.rows[record].value):
            name, address = (flag + self.rows[f"{record}::{it}"].value for it in ("_name", "_addr"))
            if self._word(name):
                self.rows[self._text(name)] = Row("flag", name, address, self._word(address))

    def read(self, address: int, size: int = WORD.size) -> bytes:
        return damage.read(self.core, address, size)

    def write(self, address: int, content: bytes) -> None:
        self._undo.append((address, self.read(address, len(content))))
        damage.overwrite(self.core, address, content)

    def _point_to_text(self, slot: int, text: str) -> None:
        content = f"{text}\0".encode()
        self.write(self._spare, content)
        self.write(slot, WORD.pack(self._spare))
        self._spare += len(content)

    def rename(self, old: str, new: str) -> None:
        row = self.rows[old]
        if row.holder_slot:
            holder, _, new = new.rpartition("::")
            self._point_to_text(row.holder_slot, holder)
        self._point_to_text(row.name_slot, new)

    def remove(self, *names: str) -> None:
        for name in names:
            self._point_to_text(self.rows[name].name_slot, "gone")

    def set(self, name: str, value: int) -> None:
        """A field's offset, a static field's address, a type's size or a constant."""
        self.write(self.rows[name].value_slot, WORD.pack(value % 2**64))

    def store(self, name: str, content: bytes) -> None:
        """Into a static field or a flag."""
        self.write(self.rows[name].value, content)

    def set_version(self, version: str) -> None:
        self._point_to_text(self.rows["Abstract_VM_Version::_s_vm_release"].value, version)

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        """Takes back the edits that are made inside."""
        count, spare = len(self._undo), self._spare
        try:
            yield
        finally:
            while len(self._undo) > count:
                damage.overwrite(self.core, *self._undo.pop())
            self._spare = spare


def _start(mapping: str) -> int:
    return int(mapping.partition("-")[0], 16)
