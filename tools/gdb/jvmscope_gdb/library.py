"""libjvmscope's declarations, as in include/jvmscope, and calls into it that cannot end gdb."""

import ctypes
import errno
import signal
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

ERROR_NO_JVM = 5
OUT_OF_MEMORY = "out of memory; raise the memory limit or ask for less at once"
FRAME_NATIVE, FRAME_STUB, FRAME_SIGNAL = range(3)
FRAME_INLINED = 5
FLAG_JAVA, FLAG_APPROXIMATE, FLAG_GAP_FOLLOWS = 1 << 0, 1 << 2, 1 << 5
VALUE_PARAMETER = 1 << 0
REGISTER_PC, REGISTER_SP, REGISTER_THREAD_POINTER, REGISTER_SIGNATURE_MASK = range(4)
SIGNAL_ROUTINE = 2
_ESCAPE_CONTROLS = 1
_GUARDED_ARGUMENTS = 5
_BRIDGE_OUT_OF_MEMORY = -1

ReadCallback = ctypes.CFUNCTYPE(c_size_t, c_void_p, c_uint64, c_void_p, c_size_t)
MappingsCallback = ctypes.CFUNCTYPE(c_void_p, c_void_p)
ThreadCallback = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t)


class _Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", ctypes.c_char * 2048))


class OpenOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("sysroot", c_char_p),
        ("library_paths", POINTER(c_char_p)),
        ("source_paths", POINTER(c_char_p)),
    )


class Callbacks(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("context", c_void_p),
        ("pid", c_int),
        ("read", ReadCallback),
        ("mappings", MappingsCallback),
        ("thread", ThreadCallback),
    )


class OsThread(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("tid", c_int),
        ("name", c_char_p),
        ("thread_pointer", c_uint64),
        ("register_count", c_size_t),
        ("registers", POINTER(c_uint64)),
        ("signal", c_int),
        ("signal_code", c_int),
        ("signal_address", c_uint64),
    )


class MappedLine(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("stratum", c_char_p),
        ("file", c_char_p),
        ("source_name", c_char_p),
        ("line", c_int),
        ("call_file", c_char_p),
        ("call_line", c_int),
    )


class Compilation(ctypes.Structure):
    _fields_ = (
        ("thread_name", c_char_p),
        ("tid", c_int),
        ("class_name", c_char_p),
        ("method", c_char_p),
        ("descriptor", c_char_p),
        ("title", c_char_p),
        ("tier", c_char_p),
        ("osr_bci", c_int),
        ("file", c_char_p),
        ("line", c_int),
        ("level", c_int),
        ("id", ctypes.c_int64),
        ("mapped", POINTER(MappedLine)),
    )


class _List(ctypes.Structure):
    _fields_ = (("count", c_size_t), ("items", POINTER(c_void_p)))


# The result and the parameters of each function that only looks something up.
_ACCESSORS: dict[str, tuple[Any, ...]] = {
    "escape": (c_void_p, c_char_p, c_int),
    "ran_out_of_memory": (c_bool, c_void_p),
    "is_vm_library": (c_bool, c_char_p),
    "routine_signals": (POINTER(c_int),),
    "untested_warning": (c_char_p, c_void_p),
    "register_name": (c_char_p, c_void_p, c_size_t),
    "register_for": (c_char_p, c_void_p, c_int),
    "thread_tid": (c_int, c_void_p),
    "thread_object": (c_uint64, c_void_p),
    "thread_carrier": (c_int, c_void_p),
    "thread_frame_count": (c_size_t, c_void_p),
    "thread_frame": (c_void_p, c_void_p, c_size_t),
    "thread_stopped_because": (c_char_p, c_void_p),
    "frame_kind": (c_int, c_void_p),
    "frame_kind_name": (c_char_p, c_int),
    "frame_flags": (c_uint, c_void_p),
    "frame_pc": (c_uint64, c_void_p),
    "frame_sp": (c_uint64, c_void_p),
    "frame_end": (c_uint64, c_void_p),
    "frame_registers": (c_uint64, c_void_p, POINTER(c_uint64), c_size_t),
    "frame_function": (c_char_p, c_void_p),
    "frame_class": (c_char_p, c_void_p),
    "frame_method": (c_char_p, c_void_p),
    "frame_tier": (c_char_p, c_void_p),
    "frame_file": (c_char_p, c_void_p),
    "frame_source_name": (c_char_p, c_void_p),
    "frame_line": (c_int, c_void_p),
    "frame_mapped_line": (POINTER(MappedLine), c_void_p),
    "explanation_text": (c_char_p, c_void_p),
    "value_name": (c_char_p, c_void_p),
    "value_flags": (c_uint, c_void_p),
}


class LibraryError(Exception):
    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class LibraryCrashError(Exception):
    """The session that was in use must be abandoned."""


class Library:
    """Each of _ACCESSORS is an attribute. Handles are plain numbers.

    When the library runs out of memory, that is a MemoryError like Python's own.
    """

    def __init__(self, bridge: Path) -> None:
        self._dll = ctypes.PyDLL(str(bridge), use_errno=True)
        self._free = ctypes.PyDLL(None).free  # the allocator that gdb has, whichever that is
        self._free.argtypes = (c_void_p,)
        self._dll.bridge_call.argtypes = (c_void_p,) * (2 + _GUARDED_ARGUMENTS)
        self._dll.bridge_value_line.restype = c_void_p
        self._dll.bridge_value_line.argtypes = (c_void_p,)
        self._error = _Error()
        for name, (result, *parameters) in _ACCESSORS.items():
            function = getattr(self._dll, f"jvmscope_{name}")
            function.restype, function.argtypes = result, parameters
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
        escaped = self._take(self.escape(raw, _ESCAPE_CONTROLS))
        if ctypes.get_errno() == errno.ENOMEM:
            raise MemoryError
        return escaped or raw.decode()

    def _take(self, pointer: int | None) -> str:
        try:
            return ctypes.string_at(pointer).decode(errors="backslashreplace") if pointer else ""
        finally:
            self._free(pointer)


def items(report: int) -> list[int]:
    """The handles in a report that begins with a count and an array."""
    header = _List.from_address(report)
    return list(header.items[: header.count])
