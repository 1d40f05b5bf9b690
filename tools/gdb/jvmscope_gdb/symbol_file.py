"""Writes an ELF file whose DWARF gives a class's stubs their methods, lines and variables.

With it loaded, gdb itself resolves a Java breakpoint, and evaluates its condition.
"""

import struct

from .classes import STUB_SIZE, JavaClass, Method
from .cpu import Cpu

REFERENCE_TYPE = "reference"
_VALUE_SIZE = 8

_ADDRESS, _DATA1, _DATA4, _STRING, _REFERENCE, _OFFSET, _BLOCK = 1, 11, 6, 8, 19, 23, 24
_NAME, _TYPE, _SIZE, _LOCATION = (3, _STRING), (0x49, _REFERENCE), (11, _DATA1), (2, _BLOCK)
_RANGE = (0x11, _ADDRESS), (0x12, _ADDRESS)
# Each kind of entry: its tag, whether it has children, and its attributes with their forms.
_ENTRIES = {
    "unit": (0x11, True, (_NAME, (0x13, _DATA1), (0x10, _OFFSET), *_RANGE)),
    "source": (0x11, True, (_NAME, (0x13, _DATA1), (0x10, _OFFSET))),
    "base": (0x24, False, (_NAME, _SIZE, (0x3E, _DATA1))),
    "enumeration": (0x04, True, (_SIZE,)),
    "enumerator": (0x28, False, (_NAME, (0x1C, _DATA1))),
    "function": (0x2E, True, (_NAME, *_RANGE)),
    "block": (0x0B, True, _RANGE),
    "parameter": (0x05, False, (_NAME, _TYPE, _LOCATION)),
    "variable": (0x34, False, (_NAME, _TYPE, _LOCATION)),
}
_CODES = {kind: code for code, kind in enumerate(_ENTRIES, 1)}
_BOOLEAN, _FLOAT, _SIGNED, _UNSIGNED, _UTF = 2, 4, 5, 7, 16
# By a descriptor's first letter. A reference is only good for comparing with null.
_TYPES = {
    "Z": ("boolean", 1, _BOOLEAN),
    "B": ("jbyte", 4, _SIGNED),
    "C": ("jchar", 2, _UTF),
    "S": ("jshort", 2, _SIGNED),
    "I": ("int", 4, _SIGNED),
    "J": ("long", 8, _SIGNED),
    "F": ("float", 4, _FLOAT),
    "D": ("double", 8, _FLOAT),
    "L": (REFERENCE_TYPE, 8, _UNSIGNED),
}
_LITERALS = {"null": 0, "false": 0, "true": 1}
_LANGUAGE_C99, _DWARF_VERSION, _OP_BREG0 = 12, 4, 0x70
_UNIT_HEADER = struct.Struct("<IHIB")
_COPY, _ADVANCE_LINE, _PROLOGUE_END = b"\1", b"\3", b"\12"
_SET_ADDRESS, _END_SEQUENCE = b"\0\11\2", b"\0\1\1"
_OPERAND_COUNTS = bytes((0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1))
_ELF_HEADER, _SECTION = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_PROGBITS, _SYMTAB, _STRTAB, _NOBITS, _EXECUTABLE, _CODE_FLAGS, _FUNCTION = 1, 2, 3, 8, 2, 6, 0x12


def _leb(number: int) -> bytes:
    """Signed, which reads the same as unsigned for a number that is not negative."""
    if -64 <= number < 64:
        return bytes([number & 0x7F])
    return bytes([number & 0x7F | 0x80]) + _leb(number >> 7)


def _string(text: str) -> bytes:
    return text.encode(errors="replace") + b"\0"


def _entry(kind: str, *values: int | str | bytes) -> bytes:
    sizes = {_ADDRESS: 8, _DATA1: 1, _DATA4: 4, _REFERENCE: 4, _OFFSET: 4}
    data = _leb(_CODES[kind])
    for (_attribute, form), value in zip(_ENTRIES[kind][2], values, strict=True):
        if isinstance(value, str):
            data += _string(value)
        elif isinstance(value, bytes):
            data += _leb(len(value)) + value
        else:
            data += value.to_bytes(sizes[form], "little")
    return data


def _abbreviations() -> bytes:
    data = b""
    for kind, (tag, has_children, attributes) in _ENTRIES.items():
        data += bytes([_CODES[kind], tag, has_children, *sum(attributes, ()), 0, 0])
    return data + b"\0"


def _function(name: str, method: Method, types: dict[str, int], cpu: Cpu) -> bytes:
    def variable(kind: str, index: int) -> bytes:
        local = method.locals[index]
        place = bytes([_OP_BREG0 + cpu.argument_number]) + _leb(index * _VALUE_SIZE)
        return _entry(kind, local.name, types.get(local.descriptor[:1], types["L"]), place)

    data = _entry("function", f"{name}.{method.name}", method.stubs.start, method.stubs.stop)
    for index, local in enumerate(method.locals):
        if local.parameter and local.start == 0:
            data += variable("parameter", index)
    for stub in sorted({line.stub for line in method.lines}):
        if variables := b"".join(variable("variable", each) for each in method.locals_at(stub)):
            data += _entry("block", stub, stub + STUB_SIZE) + variables + b"\0"
    return data + b"\0"


def _information(described: JavaClass, stubs: range, cpu: Cpu) -> bytes:
    unit = described.source_name, _LANGUAGE_C99, 0
    data = _entry("unit", *unit, stubs.start, stubs.stop) if stubs else _entry("source", *unit)
    types = {}
    for letter, description in _TYPES.items():
        types[letter] = _UNIT_HEADER.size + len(data)
        data += _entry("base", *description)
    data += _entry("enumeration", 4)
    data += b"".join(_entry("enumerator", *each) for each in _LITERALS.items()) + b"\0"
    data += b"".join(_function(described.name, each, types, cpu) for each in described.methods)
    data += b"\0"
    return _UNIT_HEADER.pack(_UNIT_HEADER.size - 4 + len(data), _DWARF_VERSION, 0, 8) + data


def _lines(described: JavaClass) -> bytes:
    header = struct.pack("<BBBbBB", 1, 1, True, 0, 1, len(_OPERAND_COUNTS) + 1) + _OPERAND_COUNTS
    header += b"\0" + _string(described.source_name) + b"\0\0\0\0"
    program = b""
    for method in described.methods:
        previous = 1
        program += _PROLOGUE_END
        for stub, number in sorted({(line.stub, line.number) for line in method.lines}):
            program += _SET_ADDRESS + struct.pack("<Q", stub)
            program += _ADVANCE_LINE + _leb(number - previous) + _COPY
            previous = number
        program += _SET_ADDRESS + struct.pack("<Q", method.stubs.stop) + _END_SEQUENCE
    data = struct.pack("<HI", _DWARF_VERSION, len(header)) + header + program
    return struct.pack("<I", len(data)) + data


def _symbols(described: JavaClass) -> tuple[bytes, bytes]:
    """They let a method be named without its package."""
    symbols, names = bytes(_SYMBOL.size), b"\0"
    for method in described.methods:
        size = len(method.stubs) * STUB_SIZE
        symbols += _SYMBOL.pack(len(names), _FUNCTION, 0, 1, method.stubs.start, size)
        names += _string(f"{described.name.rpartition('.')[2]}.{method.name}")
    return symbols, names


def symbol_file(described: JavaClass, cpu: Cpu) -> bytes:
    """A class with no methods makes only its source file known."""
    methods = described.methods
    stubs = range(methods[0].stubs.start, methods[-1].stubs.stop) if methods else range(0)
    symbols, names = _symbols(described)
    sections = {
        ".text": (_NOBITS, b""),
        ".strtab": (_STRTAB, names),
        ".symtab": (_SYMTAB, symbols),
        ".debug_abbrev": (_PROGBITS, _abbreviations()),
        ".debug_info": (_PROGBITS, _information(described, stubs, cpu)),
        ".debug_line": (_PROGBITS, _lines(described)),
    }
    titles = b"\0" + b"".join(map(_string, (*sections, ".shstrtab")))
    sections[".shstrtab"] = _STRTAB, titles
    body, table = b"", bytes(_SECTION.size)
    for name, (kind, data) in sections.items():
        flags, address, size = (0, 0, len(data)) if data else (_CODE_FLAGS, stubs.start, len(stubs))
        strings = list(sections).index(".strtab") + 1
        link, first_global, entry = (strings, 1, _SYMBOL.size) if kind == _SYMTAB else (0, 0, 0)
        title, offset = titles.index(_string(name)), _ELF_HEADER.size + len(body)
        table += _SECTION.pack(
            title, kind, flags, address, offset, size, link, first_global, 1, entry
        )
        body += data + bytes(-len(data) % 8)
    header = _ELF_HEADER.pack(
        *(b"\x7fELF\2\1\1", _EXECUTABLE, cpu.elf_machine, 1, 0, 0, _ELF_HEADER.size + len(body), 0),
        *(_ELF_HEADER.size, 0, 0, _SECTION.size, len(sections) + 1, len(sections)),
    )
    return header + body + table
