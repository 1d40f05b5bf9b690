"""Keeps the JVM's breakpoints in line with gdb's, which the user sets in the usual ways."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import gdb

from . import classes, conditions
from .agent import Agent, Records
from .classes import JavaClass
from .occasions import Occasion
from .symbols import Symbols
from .tracker import Trackers

_FILE = r"['\"]?(?P<file>.+?\.(?:java|kt|scala|groovy|clj))['\"]?"
_LINE_SPECS = (
    re.compile(rf"-source {_FILE} -line (?P<line>\d+)"),
    re.compile(rf"{_FILE}: *(?P<line>\d+)"),
)
_METHOD_SPEC = re.compile(
    r"(?:-qualified |-function )*['\"]?(?P<class>[\w$]+(?:\.[\w$]+)*)\.[\w$<>]+['\"]?(?: |$)"
)
_NO_CLASS = JavaClass("", "")  # to have gdb resolve its breakpoints again


class _Place(NamedTuple):
    file: str = ""
    line: int = 0
    class_name: str = ""


def _is_users(breakpoint: gdb.Breakpoint) -> bool:
    return breakpoint.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT) and breakpoint.visible


def _place(breakpoint: gdb.Breakpoint) -> _Place | None:
    """What it says in Java's terms, if it may."""
    if not _is_users(breakpoint):
        return None
    text = breakpoint.location or ""
    for spec in _LINE_SPECS:
        if match := spec.match(text):
            return _Place(match["file"], int(match["line"]))
    match = _METHOD_SPEC.match(text)
    return _Place(class_name=match["class"]) if match else None


def _source_root(file: Path, described: JavaClass) -> Path | None:
    """The directory in which gdb would find that file as the class's source."""
    if file.name != described.file or not file.is_file():
        return None
    package = re.search(rb"^\s*package\s+([\w.]+)", file.read_bytes(), re.MULTILINE)
    if (package[1].decode() if package else "") != described.package:
        return None
    by_package = str(file).removesuffix(f"/{described.source_name}")
    return file.parent if by_package == str(file) else Path(by_package or "/")


class Breakpoints:
    def __init__(self, trackers: Trackers, agent: Agent, symbols: Symbols) -> None:
        self._trackers, self._agent, self._symbols = trackers, agent, symbols
        self._busy = False
        self._judged: set[tuple[int, int]] = set()  # breakpoints' numbers, with a stub of each
        agent.on("ready", self._on_ready)
        agent.on("class", self._on_class)
        gdb.events.breakpoint_created.connect(trackers.safely(self._on_created, None))
        gdb.events.breakpoint_modified.connect(trackers.safely(self._on_modified, None))
        gdb.events.breakpoint_deleted.connect(trackers.safely(self._publish, None))

    def _on_ready(self, _records: Records) -> None:
        self._judged.clear()
        self._publish()

    def _on_created(self, breakpoint: gdb.Breakpoint) -> None:
        place = _place(breakpoint)
        if place and breakpoint.pending and (reason := self._agent.why_absent()):
            number = breakpoint.number
            gdb.write(f"Breakpoint {number} cannot be set in Java code: {reason}.\n", gdb.STDERR)
        if place and any([self._find_source(each) for each in self._symbols.classes]):  # noqa: C419
            self._load(_NO_CLASS)
        self._publish()

    def _on_modified(self, _breakpoint: gdb.Breakpoint) -> None:
        self._publish()

    def _on_class(self, records: Records) -> None:
        described = classes.parse(records)
        self._find_source(described)
        self._load(described)
        self._publish()

    def _load(self, described: JavaClass) -> None:
        self._busy = True
        try:
            self._symbols.load(described)
            pending = [each for each in gdb.breakpoints() if _place(each) and each.pending]
            if any([conditions.rescue(each) for each in pending]):  # noqa: C419
                self._symbols.load(_NO_CLASS)
        finally:
            self._busy = False

    @staticmethod
    def _find_source(described: JavaClass) -> bool:
        """gdb matches a breakpoint's path only with a source that it can find. True if it's new."""
        known = str(gdb.parameter("directories")).split(":")
        for place in filter(None, map(_place, gdb.breakpoints())):
            with contextlib.suppress(OSError):
                root = "/" in place.file and _source_root(Path(place.file).absolute(), described)
                if root and str(root) not in known:
                    escaped = re.sub(r"""[\s'"\\]""", r"\\\g<0>", ":".join([str(root), *known]))
                    gdb.execute(f"set directories {escaped}")
                    return True
        return False

    def _publish(self, deleted: gdb.Breakpoint | None = None) -> None:
        link = self._agent.link
        if link and not self._busy:
            wanted = [each for each in gdb.breakpoints() if each != deleted and each.enabled]
            for each in filter(self._is_in_java, wanted):
                conditions.adopt(each)
                self._disable_strays(each)
            requests = {request for each in wanted for request in self._requests(each)}
            is_more = not requests.issubset(link.requests.split("\n"))
            link.request("\n".join(sorted(requests)))
            if is_more and not self._trackers.current().running:
                link.delay_waiter()

    def _is_in_java(self, breakpoint: gdb.Breakpoint) -> bool:
        locations = breakpoint.locations if _is_users(breakpoint) else ()
        return any(each.address in self._symbols.methods for each in locations)

    def _disable_strays(self, breakpoint: gdb.Breakpoint) -> None:
        """gdb moves on to the next line that it knows, though a class to come may have this one."""
        place = _place(breakpoint)
        for location in breakpoint.locations if place and place.line else ():
            key = breakpoint.number, location.address
            method = self._symbols.methods.get(location.address)
            if not place or not method or key in self._judged:
                continue
            self._judged.add(key)
            is_there = method.is_around(place.line)
            if location.enabled != is_there:
                location.enabled = is_there
            if not is_there:
                missing = f"no class that has been loaded has code at line {place.line}"
                gdb.write(f"Breakpoint {key[0]} cannot be set yet: {missing}.\n", gdb.STDERR)

    def _requests(self, breakpoint: gdb.Breakpoint) -> Iterator[str]:
        if isinstance(breakpoint, Occasion):
            yield breakpoint.request
        if not _is_users(breakpoint):
            return
        place = _place(breakpoint) or _Place()
        if place.file:
            yield f"file 0 {Path(place.file).name}"
        elif place.class_name:
            yield f"class 0 {place.class_name}"
        for location in breakpoint.locations:
            if location.enabled and location.address in self._symbols.methods:
                yield f"{'entry' if place.class_name else 'line'} {location.address} -"
