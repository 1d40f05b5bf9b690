"""What the plug-in has to know of a CPU to talk to the agent."""

from typing import NamedTuple

import gdb


class Cpu(NamedTuple):
    elf_machine: int
    argument: str  # the register of a function's first one
    argument_number: int  # in DWARF


_BY_GDB_NAME = {"i386:x86-64": Cpu(62, "rdi", 5), "aarch64": Cpu(183, "x0", 0)}


def current_cpu() -> Cpu:
    return _BY_GDB_NAME[gdb.selected_inferior().architecture().name()]
