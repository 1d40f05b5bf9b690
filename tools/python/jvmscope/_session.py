"""Calls into libjvmscope, and never with a handle that it has freed."""

import ctypes
import functools
import threading
import warnings
import weakref
from pathlib import Path
from typing import Any

from . import _abi


class Error(Exception):
    """The base of this package's exceptions."""


class NotFoundError(Error, LookupError):
    """No such file, process, thread, class, field or key."""


class StaleError(Error):
    """A thread, frame or object belongs to a moment that is over."""


class UnknownValueError(Error):
    """An answer would rest on a value that is not known."""


class ReadWarning(UserWarning):
    """What the command would print as a warning."""


@functools.cache
def _functions() -> dict[str, Any]:
    # Through the bridge, whose search path also finds the libraries that the tarball bundles.
    dll = ctypes.CDLL(str(Path(__file__).resolve().parent / "@PACKAGE_TO_BRIDGE@/gdb_bridge.so"))
    fallible = _abi.declare(dll, _abi.FALLIBLE, ctypes.POINTER(_abi.Error))
    return _abi.declare(dll, _abi.ACCESSORS) | fallible


def decoded(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def call(name: str, *arguments: Any) -> Any:
    """Text comes back as str."""
    if name not in _abi.FALLIBLE:
        result = _functions()[name](*arguments)
        return decoded(result) if isinstance(result, bytes) else result
    error = _abi.Error()
    if result := _functions()[name](*arguments, error):
        return result
    message = decoded(error.message)
    if message == _abi.OUT_OF_MEMORY:
        raise MemoryError(message)
    raise (NotFoundError if error.code == _abi.ERROR_NOT_FOUND else Error)(message)


def options(struct: Any, **members: Any) -> Any:
    return struct(size=ctypes.sizeof(struct), **members)


class Session:
    """`moment` stands for the results that the library holds now; None when there are none."""

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer
        self.moment: object | None = None
        self._owner = threading.current_thread()
        self._warned = 0
        self._close = weakref.finalize(self, call, "close", pointer)

    def check_thread(self) -> None:
        """The library has no locks, and only the thread that paused a JVM can resume it."""
        if threading.current_thread() is not self._owner:
            raise Error("a JVM may be used only on the thread that opened it")

    @property
    def closed(self) -> bool:
        return not self._close.alive

    def call(self, name: str, *arguments: Any) -> Any:
        self.check_thread()
        if self.closed:
            raise StaleError("the JVM has been closed")
        result = call(name, *arguments)
        if call("ran_out_of_memory", self.pointer):
            raise MemoryError(_abi.OUT_OF_MEMORY)
        if name in _abi.FALLIBLE:
            self.pass_on_warnings()
        return result

    def begin(self, name: str, *arguments: Any) -> None:
        self.check_thread()
        self.moment, self._warned = None, 0
        self.call(name, self.pointer, *arguments)
        self.moment = object()

    def pass_on_warnings(self) -> None:
        while text := call("warning", self.pointer, self._warned):
            self._warned += 1
            warnings.warn(text, ReadWarning, stacklevel=2)

    def close(self) -> None:
        self.check_thread()
        self.moment = None
        self._close()


class Handle:
    """A pointer that the library handed out during the session's present moment."""

    __slots__ = ("_moment", "_pointer", "session")

    def __init__(self, session: Session, pointer: int) -> None:
        self.session, self._moment, self._pointer = session, session.moment, pointer

    @property
    def stale(self) -> bool:
        return self._moment is not self.session.moment

    def check(self) -> None:
        if self.stale:
            raise StaleError("this was read in an earlier pause or snapshot; read it again")

    @property
    def pointer(self) -> int:
        self.check()
        return self._pointer

    def call(self, name: str, *arguments: Any) -> Any:
        return self.session.call(name, self.pointer, *arguments)

    def other(self, pointer: int) -> "Handle":
        return Handle(self.session, pointer)
