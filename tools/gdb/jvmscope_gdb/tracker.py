"""Follows gdb's inferior, and keeps what the library has read for as long as it is true."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

import gdb

from . import library
from .library import Library, LibraryCrashError, LibraryError
from .session import Registers, Session, core_path
from .stack import Frame, Stack
from .stubs import Detour, Stubs

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F")


@dataclass
class Chain:
    """How the frames that gdb has built for a thread stand to ours."""

    tid: int
    top: Registers
    indices: dict[int, int] = field(default_factory=dict)  # ours, by gdb's level
    last_level: int = -1  # the last that was matched
    stack: Stack | None = None


class Tracker:
    """One for each process or core. Until a JVM's library is loaded, it does nothing."""

    def __init__(self, lib: Library, inferior: gdb.Inferior) -> None:
        self.lib = lib
        self.inferior = inferior
        self.pid = inferior.pid
        self.has_vm = False
        # gdb also stops without an event, for a step or a condition. Nothing keeps from those.
        self.running = False
        self.chains: dict[int, Chain] = {}
        self.stubs: Stubs | None = None
        self.detour: Detour | None = None
        self._core: str | None = None
        self._session: Session | None = None
        self._failure: LibraryError | None = None
        self._current = False

    def activate(self) -> None:
        """Not for an unwinder to call."""
        if not self.has_vm:
            connection = self.inferior.connection
            is_core = connection and connection.type == "core"
            self._core = core_path(self.inferior) if is_core else None
            self.has_vm = True

    def session(self) -> Session:
        """Opening is tried once at each stop, since a JVM that is starting cannot be read yet."""
        if self._failure:
            raise self._failure
        if not self._session:
            try:
                self._session = Session(self.lib, self.inferior, self._core)
            except LibraryError as error:
                self._failure = error
                raise
        return self._session

    def moment(self) -> Session:
        session = self.session()
        if not self._current:
            session.pause()
            self._current = True
        return session

    def forget_reads(self) -> None:
        self._current = False
        self._failure = None
        for chain in self.chains.values():
            chain.stack = None

    def forget_frames(self) -> None:
        """For when gdb does too."""
        self.chains.clear()
        self.forget_reads()

    def abandon(self) -> None:
        """Leaves a session that has crashed as it is, and keeps out of the way until a command."""
        self._session = None
        self.has_vm = False
        self.forget_frames()

    def give_memory_back(self) -> None:
        """Keeps out of the way until the next stop or command, which opens a new session."""
        if self._session:
            self._session.close_when_unused()
        self._session = None
        self.forget_reads()
        self._failure = LibraryError(library.OUT_OF_MEMORY)

    def retry_after_lack_of_memory(self) -> None:
        if self._failure and str(self._failure) == library.OUT_OF_MEMORY:
            self.forget_frames()
            gdb.invalidate_cached_frames()

    def close(self) -> None:
        if self._session:
            self._session.close()
        self.abandon()

    def stack(self, chain: Chain) -> Stack:
        if not chain.stack:
            chain.stack = Stack(self.moment(), chain.tid, chain.top, self.walkable(chain.top))
        return chain.stack

    def walkable(self, top: Registers) -> Registers:
        """A stub has no unwind data, but its stack is that of any function at its start."""
        number = self.session().register_names.index(self.session().pc_name)
        if not self.stubs or top.values[number] not in self.stubs:
            return top
        values = *top.values[:number], self.stubs.stand_in, *top.values[number + 1 :]
        return Registers(values, top.thread_pointer)

    def selected_chain(self) -> Chain | None:
        thread = gdb.selected_thread()
        return self.chains.get(thread.ptid[1]) if thread else None

    def find(self, frame: gdb.Frame) -> tuple[Stack, Frame] | None:
        """Our frame for one of the selected thread's."""
        chain = self.selected_chain()
        index = chain.indices.get(frame.level()) if chain else None
        if not chain or index is None:
            return None
        stack = self.stack(chain)
        return (stack, stack.frames[index]) if index < len(stack.frames) else None


class Trackers:
    def __init__(self, lib: Library) -> None:
        self.lib = lib
        self._by_inferior: dict[int, Tracker] = {}
        self._reported: set[str] = set()

    def current(self) -> Tracker:
        inferior = gdb.selected_inferior()
        tracker = self._by_inferior.get(inferior.num)
        if not tracker or tracker.pid != inferior.pid:
            self.drop(inferior)
            tracker = self._by_inferior[inferior.num] = Tracker(self.lib, inferior)
        return tracker

    def drop(self, inferior: gdb.Inferior) -> None:
        if tracker := self._by_inferior.pop(inferior.num, None):
            tracker.close()

    def is_vm_library(self, objfile: gdb.Objfile) -> bool:
        return bool(self.lib.is_vm_library(os.fsencode(objfile.filename or "")))

    def safely(self, function: Callable[P, T], fallback: F) -> Callable[P, T | F]:
        """For whatever gdb calls unasked: on a failure, gdb goes on as it would without us."""

        @functools.wraps(function)
        def safe(*arguments: P.args, **keywords: P.kwargs) -> T | F:
            try:
                return function(*arguments, **keywords)
            except KeyboardInterrupt:
                self.current().forget_reads()
                raise
            except Exception as error:
                self._report(error)
                return fallback

        return safe

    def _report(self, error: Exception) -> None:
        tracker = self.current()
        if isinstance(error, LibraryCrashError):
            tracker.abandon()
        if isinstance(error, MemoryError):
            tracker.give_memory_back()
            message = library.OUT_OF_MEMORY
            self._reported.discard(message)
        elif not isinstance(error, LibraryError):
            message = f"the plug-in failed ({error!r}); please report this"
        elif tracker.running or error.code == library.ERROR_NO_JVM:
            return
        else:
            message = str(error)
        if message not in self._reported:
            self._reported.add(message)
            gdb.write(f"jvmscope: Java frames may be missing: {message}\n", gdb.STDERR)
