"""A class as the agent describes it."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

STUB_SIZE = 8


class Line(NamedTuple):
    start: int  # a bytecode index
    number: int
    stub: int


class Local(NamedTuple):
    start: int
    length: int
    parameter: bool
    name: str
    descriptor: str


@dataclass
class Method:
    name: str
    lines: list[Line] = field(default_factory=list)
    locals: list[Local] = field(default_factory=list)

    @property
    def stubs(self) -> range:
        return range(first := self.lines[0].stub, first + STUB_SIZE * len(self.lines), STUB_SIZE)

    def locals_at(self, stub: int) -> list[int]:
        """The indices of those that are in scope wherever the stub's line begins."""
        scopes = [
            {
                (each.name, each.descriptor): index
                for index, each in enumerate(self.locals)
                if each.start <= line.start < each.start + each.length and not each.parameter
            }
            for line in self.lines
            if line.stub == stub
        ]
        return [index for key, index in scopes[0].items() if all(key in each for each in scopes)]

    def is_around(self, number: int) -> bool:
        """The line before its first one has its declaration, as a rule."""
        numbers = [line.number for line in self.lines]
        return min(numbers) - 1 <= number <= max(numbers)


@dataclass
class JavaClass:
    name: str
    file: str
    methods: list[Method] = field(default_factory=list)

    @property
    def package(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def source_name(self) -> str:
        return str(PurePosixPath(*self.package.split("."), PurePosixPath(self.file).name or "?"))


def parse(records: list[list[str]]) -> JavaClass:
    described = JavaClass(*records[0][1:3])  # type: ignore[arg-type]
    for kind, *fields in records[1:]:
        if kind == "method":
            described.methods.append(Method(fields[0]))
        elif kind == "line":
            described.methods[-1].lines.append(Line(*map(int, fields)))
        else:
            start, length, parameter, name, descriptor = fields
            local = Local(int(start), int(length), parameter == "1", name, descriptor)
            described.methods[-1].locals.append(local)
    return described
