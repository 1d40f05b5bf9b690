"""Damages a core at a chosen address."""

import struct
from pathlib import Path

_LOAD = 1
_HEADER = struct.Struct("<32xQ16xH")  # e_phoff, e_phnum
_SEGMENT = struct.Struct("<I4xQQ8xQ16x")  # p_type, p_offset, p_vaddr, p_filesz


def overwrite(core: Path, address: int, content: bytes) -> None:
    with core.open("r+b") as file:
        table, count = _HEADER.unpack(file.read(_HEADER.size))
        file.seek(table)
        for kind, offset, start, size in _SEGMENT.iter_unpack(file.read(count * _SEGMENT.size)):
            if kind == _LOAD and start <= address < start + size:
                file.seek(offset + address - start)
                file.write(content)
                return
    raise LookupError(f"{core} does not hold {address:#x}")
