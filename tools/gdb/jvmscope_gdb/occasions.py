"""Stops at a throw, or at a write to a field. Each is a breakpoint on one of the agent's stubs."""

import itertools
import re
import struct

import gdb

from .agent import Agent, Records, first_argument
from .expressions import object_text, primitive_text
from .tracker import Trackers

_OCCASION = struct.Struct("<QQ8s8s")  # struct occasion
_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_STUBS = {"throw": "jvmscope_exception_thrown", "watch": "jvmscope_field_written"}
_KEYS = itertools.count(1)


def _read() -> tuple[int, int, bytes, bytes]:
    memory = gdb.selected_inferior().read_memory(first_argument(), _OCCASION.size)
    key, letter, value, old_value = _OCCASION.unpack(memory)
    return key, letter, value, old_value


class Occasion(gdb.Breakpoint):
    def __init__(self, trackers: Trackers, kind: str, name: str) -> None:
        self._trackers, self._kind, self._name, self._key = trackers, kind, name, next(_KEYS)
        self.request = f"{kind} {self._key} {name}"
        self._has_complained = False
        super().__init__(_STUBS[kind])

    def complain_if(self, key: int) -> None:
        if key == self._key and not self._has_complained:
            self._has_complained = True
            owner, _, field = self._name.rpartition(".")
            reason = f'{owner} declares no field "{field}"; name the class that does'
            gdb.write(f"Breakpoint {self.number} cannot be set: {reason}.\n", gdb.STDERR)

    def stop(self) -> bool:
        return _read()[0] == self._key

    def report(self) -> str:
        _key, letter, *values = _read()
        new, old = (
            object_text(self._trackers.current(), int.from_bytes(each, "little"))
            if chr(letter) in "L["
            else primitive_text(chr(letter), each)
            for each in values
        )
        if self._kind == "throw":
            return f"Thrown: {new}\n"
        return f"Writing {self._name}\nOld value = {old}\nNew value = {new}\n"


def on_missing_field(records: Records) -> None:
    for each in gdb.breakpoints():
        if isinstance(each, Occasion):
            each.complain_if(int(records[0][1]))


def create(trackers: Trackers, agent: Agent, command: str, operands: list[str]) -> None:
    """`jvm catch [CLASS]` and `jvm watch CLASS.FIELD`."""
    name = " ".join(operands)
    if command == "watch" and not (_NAME.fullmatch(name) and "." in name):
        raise gdb.GdbError("Name a class and its field, as in `jvm watch shop.Order.total`.")
    if name and not _NAME.fullmatch(name):
        raise gdb.GdbError("Name one class, as in `jvm catch java.io.IOException`, or none.")
    if reason := agent.why_absent():
        raise gdb.GdbError(f"Cannot stop in Java code: {reason}.")
    Occasion(trackers, "throw" if command == "catch" else command, name or "*")
    agent.offer()
    if command == "catch" and agent.link and not agent.link.reports_throws:
        gdb.write(
            "It takes effect at the next `run`: a JVM must be asked at its start.\n", gdb.STDERR
        )
