"""Finds places in a core, and damages them."""

import mmap
import struct
from pathlib import Path

_LOAD, _NOTE = 1, 4
_THREAD_STATUS = 1
_NOTE_HEADER = struct.Struct("<III")
_TID_OFFSET = 32
_TIMES = struct.Struct("<48x4q")  # pr_utime, pr_stime
_REGISTER_OFFSETS = {"r8": 184, "rax": 192, "rip": 240, "rsp": 264}
_HEADER = struct.Struct("<32xQ16xH")  # e_phoff, e_phnum
_SEGMENT = struct.Struct("<I4xQQ8xQ16x")  # p_type, p_offset, p_vaddr, p_filesz
_FILE_SIZE_OFFSET = 32


def segments(core: Path) -> list[tuple[int, int, int]]:
    """The address, size and file offset of each piece of memory that the core holds."""
    with core.open("rb") as file:
        table, count = _HEADER.unpack(file.read(_HEADER.size))
        file.seek(table)
        rows = _SEGMENT.iter_unpack(file.read(count * _SEGMENT.size))
    return [(start, size, offset) for kind, offset, start, size in rows if kind == _LOAD]


def _file_offset(core: Path, address: int) -> int:
    for start, size, offset in segments(core):
        if start <= address < start + size:
            return offset + address - start
    raise LookupError(f"{core} does not hold {address:#x}")


def read(core: Path, address: int, size: int) -> bytes:
    with core.open("rb") as file:
        file.seek(_file_offset(core, address))
        return file.read(size)


def overwrite(core: Path, address: int, content: bytes) -> None:
    with core.open("r+b") as file:
        file.seek(_file_offset(core, address))
        file.write(content)


def cut_segment(core: Path, address: int) -> int:
    """Makes the core lack the rest of a segment, from the address's page on. Gives how much."""
    with core.open("r+b") as file:
        table, count = _HEADER.unpack(file.read(_HEADER.size))
        for position in range(table, table + count * _SEGMENT.size, _SEGMENT.size):
            file.seek(position)
            kind, _, start, size = _SEGMENT.unpack(file.read(_SEGMENT.size))
            if kind == _LOAD and start <= address < start + size:
                kept = (address - start) & -4096
                file.seek(position + _FILE_SIZE_OFFSET)
                file.write(struct.pack("<Q", kept))
                return int(size - kept)
    raise LookupError(f"{core} does not hold {address:#x}")


def _status_offset(memory: mmap.mmap, tid: int) -> int:
    table, _ = _HEADER.unpack_from(memory)
    kind, position, _, size = _SEGMENT.unpack_from(memory, table)
    end = position + size
    while kind == _NOTE and position < end:
        name_size, body_size, note = _NOTE_HEADER.unpack_from(memory, position)
        body: int = position + _NOTE_HEADER.size + (name_size + 3 & -4)
        (owner,) = struct.unpack_from("<i", memory, body + _TID_OFFSET)
        if note == _THREAD_STATUS and owner == tid:
            return body
        position = body + (body_size + 3 & -4)
    raise LookupError(f"the core has no thread {tid}")


def set_registers(core: Path, tid: int, **values: int) -> None:
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        status = _status_offset(memory, tid)
        for name, value in values.items():
            struct.pack_into("<Q", memory, status + _REGISTER_OFFSETS[name], value)


def recorded_cpu_seconds(core: Path, tid: int) -> float:
    with core.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as memory:
        user, user_micro, system, system_micro = _TIMES.unpack_from(
            memory, _status_offset(memory, tid)
        )
    return float(user + system + (user_micro + system_micro) / 1e6)
