"""Calls into libjvmscope that cannot end gdb. The declarations are the jvmscope package's."""

import ctypes
import errno
import signal
from ctypes import c_char_p, c_int, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from jvmscope import _abi
from jvmscope._abi import ERROR_NO_JVM as ERROR_NO_JVM
from jvmscope._abi import FLAG_APPROXIMATE as FLAG_APPROXIMATE
from jvmscope._abi import FLAG_GAP_FOLLOWS as FLAG_GAP_FOLLOWS
from jvmscope._abi import FLAG_JAVA as FLAG_JAVA
from jvmscope._abi import FRAME_INLINED as FRAME_INLINED
from jvmscope._abi import FRAME_NATIVE as FRAME_NATIVE
from jvmscope._abi import FRAME_NATIVE_METHOD as FRAME_NATIVE_METHOD
from jvmscope._abi import FRAME_SIGNAL as FRAME_SIGNAL
from jvmscope._abi import FRAME_STUB as FRAME_STUB
from jvmscope._abi import OUT_OF_MEMORY as OUT_OF_MEMORY
from jvmscope._abi import REGISTER_PC as REGISTER_PC
from jvmscope._abi import REGISTER_SIGNATURE_MASK as REGISTER_SIGNATURE_MASK
from jvmscope._abi import REGISTER_SP as REGISTER_SP
from jvmscope._abi import REGISTER_THREAD_POINTER as REGISTER_THREAD_POINTER
from jvmscope._abi import SIGNAL_ROUTINE as SIGNAL_ROUTINE
from jvmscope._abi import VALUE_LIVE as VALUE_LIVE
from jvmscope._abi import VALUE_PARAMETER as VALUE_PARAMETER
from jvmscope._abi import VALUE_TRUNCATED as VALUE_TRUNCATED
from jvmscope._abi import Callbacks as Callbacks
from jvmscope._abi import Compilation as Compilation
from jvmscope._abi import MappedLine as MappedLine
from jvmscope._abi import MappingsCallback as MappingsCallback
from jvmscope._abi import OpenOptions as OpenOptions
from jvmscope._abi import OsThread as OsThread
from jvmscope._abi import PrintOptions as PrintOptions
from jvmscope._abi import ReadCallback as ReadCallback
from jvmscope._abi import ThreadCallback as ThreadCallback
from jvmscope._abi import items as items

_GUARDED_ARGUMENTS = 5
_BRIDGE_OUT_OF_MEMORY = -1


class LibraryError(Exception):
    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class LibraryCrashError(Exception):
    """The session that was in use must be abandoned."""


class Library:
    """Each of _abi.ACCESSORS is an attribute. Handles are plain numbers.

    When the library runs out of memory, that is a MemoryError like Python's own.
    """

    def __init__(self, bridge: Path) -> None:
        self._dll = ctypes.PyDLL(str(bridge), use_errno=True)
        self._free = ctypes.PyDLL(None).free  # the allocator that gdb has, whichever that is
        self._free.argtypes = (c_void_p,)
        self._dll.bridge_call.argtypes = (c_void_p,) * (2 + _GUARDED_ARGUMENTS)
        self._dll.bridge_value_line.restype = c_void_p
        self._dll.bridge_value_line.argtypes = (c_void_p,)
        self._error = _abi.Error()
        for name, function in _abi.declare(self._dll, _abi.ACCESSORS).items():
            setattr(self, name, function)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)

    def call(self, symbol: str, *arguments: Any) -> int:
        """The whole result register: the caller masks a result that is narrower than a pointer."""
        result = c_uint64()
        padding = (None,) * (_GUARDED_ARGUMENTS - len(arguments))
        function = getattr(self._dll, symbol)
        if crash := self._dll.bridge_call(function, ctypes.byref(result), *arguments, *padding):
            raise LibraryCrashError(f"{signal.Signals(crash).name} in {symbol}")
        return result.value

    def attempt(self, name: str, *arguments: Any) -> int:
        """Calls a function whose last parameter is a jvmscope_error."""
        self._error.code = 0
        result = self.call(f"jvmscope_{name}", *arguments, ctypes.byref(self._error))
        if self._error.code:
            message = self.text(self._error.message)
            if message == OUT_OF_MEMORY:
                raise MemoryError
            raise LibraryError(message, self._error.code)
        return result

    def run(self, session: int, words: list[bytes]) -> tuple[int, str, str]:
        """A command's exit code, output and messages."""
        argv = (c_char_p * (len(words) + 2))(b"jvm", *words, None)
        out, err = c_void_p(), c_void_p()
        texts = ctypes.byref(out), ctypes.byref(err)
        status = c_int(self.call("bridge_run", session, len(words) + 1, argv, *texts)).value
        answer = status, self._take(out.value), self._take(err.value)
        if status == _BRIDGE_OUT_OF_MEMORY:
            raise MemoryError
        return answer

    def value_line(self, value: int) -> str:
        if not (line := self._dll.bridge_value_line(value)):
            raise MemoryError
        try:
            return self.text(ctypes.string_at(line))
        finally:
            self._free(line)

    def text(self, raw: bytes | None) -> str:
        """The target's text, made safe for a terminal."""
        if not raw:
            return ""
        if raw.isascii() and (plain := raw.decode()).isprintable():
            return plain
        escaped = self._take(self.escape(raw, _abi.ESCAPE_CONTROLS))
        if ctypes.get_errno() == errno.ENOMEM:
            raise MemoryError
        return escaped or raw.decode()

    def _take(self, pointer: int | None) -> str:
        try:
            return ctypes.string_at(pointer).decode(errors="backslashreplace") if pointer else ""
        finally:
            self._free(pointer)
