"""An open target, and its moments."""

import contextlib
import ctypes
import os
from collections.abc import Iterable, Iterator
from typing import Any

from . import _abi
from ._findings import Diagnosis, diagnosis
from ._session import Error, Handle, Session, call, options
from ._threads import Thread
from ._values import convert, evaluate

_Path = str | os.PathLike[str]
_NO_LIMIT = 2**32 - 1
_LARGEST_PID = 2**31 - 1


def _encoded(text: _Path) -> bytes:
    if b"\0" in (raw := os.fsencode(text)):
        raise ValueError("embedded null character")
    return raw


class Jvm:
    """Use `open`. A live JVM is read from a snapshot, which the first read takes."""

    def __init__(self, session: Session, target: bytes) -> None:
        self._session, self._target = session, target
        self._paused = False

    def _now(self) -> Handle:
        if self._session.moment is None:
            self.snapshot()
        return Handle(self._session, self._session.pointer)

    def _begin(self, name: str, *arguments: Any) -> None:
        if self._paused:
            raise Error("the JVM is paused; leave that block first")
        self._session.begin(name, *arguments)

    def snapshot(self, max_bytes: int = 0) -> None:
        """Begins a moment: copies the memory that a live JVM has in use, and lets it run on.

        It fails rather than copy more than `max_bytes`, by default half of what is available.
        """
        self._begin("snapshot", max_bytes)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A moment that copies nothing: the JVM stands still until the block ends."""
        session, nested = self._session, self._paused
        try:
            self._begin("pause")
            self._paused = True
            yield
        finally:
            if not nested and not session.closed:
                session.check_thread()
                self._paused, session.moment = False, None
                call("resume", session.pointer)
                session.pass_on_warnings()

    @property
    def kind(self) -> str:
        """Either "hotspot" or "openj9"."""
        return str(self._session.call("vm_kind", self._session.pointer))

    @property
    def version(self) -> str | None:
        return self._now().call("vm_version") or None

    def threads(self, pattern: str | None = None, *, unmounted: bool = False) -> list[Thread]:
        """`pattern` is a name, a tid or a glob. `unmounted` adds virtual ones with no carrier."""
        now = self._now()
        wanted = options(
            _abi.ThreadOptions, pattern=pattern and _encoded(pattern), unmounted=unmounted
        )
        return [Thread(now.other(item)) for item in _abi.items(now.call("read_threads", wanted))]

    def thread(self, pattern: str) -> Thread:
        """The one thread that matches."""
        thread, *others = self.threads(pattern, unmounted=True)
        if others:
            raise Error(f"{len(others) + 1} threads match {pattern!r}; use threads()")
        return thread

    def evaluate(self, expression: str) -> Any:
        """What `jvmscope print` takes, such as a static field."""
        return evaluate(self._now(), expression)

    def objects(
        self, class_name: str, *, limit: int | None = None, reachable: bool = False
    ) -> Iterator[Any]:
        """The instances of that class, without those of subclasses, by address.

        They may include garbage, unless `reachable` has the heap's graph read too.
        """
        if limit is not None and limit < 1:
            raise ValueError("the limit must be at least 1")
        now, most = self._now(), min(limit or _NO_LIMIT, _NO_LIMIT)
        wanted = options(_abi.ObjectOptions, limit=most, reachable_only=reachable)
        found = _abi.items(now.call("read_objects", _encoded(class_name), wanted))
        return map(convert, [now.other(item) for item in found])

    def why(self) -> Diagnosis:
        """What this one moment shows, so a stall is never certain."""
        wanted = options(_abi.FindingOptions, target=self._target)
        return diagnosis(self._now().call("read_findings", wanted).contents)

    def close(self) -> None:
        """Raises Error if the core changed while it was open, which spoils what was read."""
        if not self._session.closed:
            with contextlib.closing(self._session):
                self._session.check_thread()
                call("check_files", self._session.pointer)

    def __enter__(self) -> "Jvm":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    target: int | _Path, *, sysroot: _Path | None = None, lib_paths: Iterable[_Path] = ()
) -> Jvm:
    """Opens a core, a capture or an error log; or, for an int or a str of digits, a process."""
    paths = [*map(_encoded, lib_paths), None]
    wanted = options(
        _abi.OpenOptions,
        sysroot=sysroot and _encoded(sysroot),
        library_paths=(ctypes.c_char_p * len(paths))(*paths),
    )
    if isinstance(target, str) and target.isascii() and target.isdigit():
        target = int(target)
    if not isinstance(target, int):
        return Jvm(Session(call("open_core", _encoded(target), wanted)), _encoded(target))
    if not 0 < target <= _LARGEST_PID:
        raise ValueError(f"{target} is no process id")
    return Jvm(Session(call("open_process", target, wanted)), b"%d" % target)
