"""A jvmscope session on gdb's target: its core file, or its process as gdb reads it."""

import ctypes
import os
import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import gdb

from . import library
from .library import Library, LibraryError, OsThread

WORD_MASK = (1 << 64) - 1
_PAGE_SIZE = 4096


@dataclass(frozen=True)
class Registers:
    """Those of a thread's innermost frame."""

    values: tuple[int, ...]
    thread_pointer: int

    def thread(self, tid: int) -> OsThread:
        values = (ctypes.c_uint64 * len(self.values))(*self.values)
        return OsThread(
            ctypes.sizeof(OsThread), tid, None, self.thread_pointer, len(self.values), values
        )


def core_path(inferior: gdb.Inferior) -> str | None:
    """Before gdb 18 this runs a command, which an unwinder must not do."""
    if core := getattr(inferior, "corefile", None):
        return str(core.filename)
    files = gdb.execute("with language c -- info files", to_string=True)
    match = re.search(r"^Local core dump file:\n\t`(.*)',\s+file type ", files, re.MULTILINE)
    return match[1] if match else None


def _open_options() -> library.OpenOptions:
    sysroot = str(gdb.parameter("sysroot")).removeprefix("target:")
    paths = [
        os.fsencode(path) for path in str(gdb.parameter("solib-search-path")).split(":") if path
    ]
    return library.OpenOptions(
        ctypes.sizeof(library.OpenOptions),
        os.fsencode(sysroot) or None,
        (ctypes.c_char_p * (len(paths) + 1))(*paths, None),
    )


class Session:
    def __init__(self, lib: Library, inferior: gdb.Inferior, core: str | None) -> None:
        self.lib = lib
        self._inferior = inferior
        self._threads: Sequence[OsThread] = ()
        self._maps = ctypes.create_string_buffer(0)
        self._has_warned = False
        self._interruption: BaseException | None = None
        self._callbacks = library.Callbacks(
            ctypes.sizeof(library.Callbacks),
            None,
            inferior.pid,
            library.ReadCallback(self._shielded(self._read)),
            library.MappingsCallback(self._shielded(self._mappings)),
            library.ThreadCallback(self._shielded(self._thread)),
        )
        options = ctypes.byref(_open_options())
        if core:
            # gdb makes up zeros for what a core leaves out, and does not check a library's file.
            self.handle = self._attempt("open_core", os.fsencode(core), options)
        elif inferior.connection and inferior.connection.type == "native":
            self.handle = self._attempt("open_callbacks", ctypes.byref(self._callbacks), options)
        else:
            raise LibraryError("only cores and local processes can be read; attach gdb directly")
        names = takewhile(bool, (lib.register_name(self.handle, number) for number in count()))
        self.register_names = [name.decode() for name in names]
        uses = library.REGISTER_PC, library.REGISTER_SP, library.REGISTER_THREAD_POINTER
        self.pc_name, self.sp_name, self._thread_pointer_name = (
            lib.register_for(self.handle, use).decode() for use in uses
        )
        self.mask_name = lib.text(lib.register_for(self.handle, library.REGISTER_SIGNATURE_MASK))

    def close(self) -> None:
        self.lib.call("jvmscope_close", self.handle)

    def close_when_unused(self) -> None:
        """gdb may be in the midst of printing frames whose handles this session owns."""
        weakref.finalize(self, self.lib.call, "jvmscope_close", self.handle)
        del self._callbacks  # they refer to this object, and would keep it alive

    def check_memory(self) -> None:
        """An accessor has no other way to fail."""
        if self.lib.ran_out_of_memory(self.handle):
            raise MemoryError

    def pause(self, threads: Sequence[OsThread] = ()) -> None:
        """Begins a moment, which ends all earlier handles."""
        self._threads = threads
        self.read("pause")
        if not self._has_warned and (warning := self.lib.untested_warning(self.handle)):
            self._has_warned = True
            gdb.write(f"warning: {self.lib.text(warning)}\n", gdb.STDERR)

    def read(self, name: str, *arguments: Any) -> int:
        return self._attempt(name, self.handle, *arguments)

    def read_locals(self, frame: int) -> list[int]:
        return library.items(self._attempt("read_locals", frame))

    def run(self, words: Sequence[str]) -> tuple[int, str, str]:
        """Begins a moment too, with the threads of the last."""
        answer = self.lib.run(self.handle, [os.fsencode(word) for word in words])
        self._raise_interruption()
        self.check_memory()
        return answer

    def registers_of(self, frame: gdb.Frame | gdb.PendingFrame) -> Registers:
        values = [int(frame.read_register(name)) & WORD_MASK for name in self.register_names]
        try:
            thread_pointer = int(frame.read_register(self._thread_pointer_name)) & WORD_MASK
        except (ValueError, gdb.error):  # an older gdb, or a core without it
            thread_pointer = 0
        return Registers(tuple(values), thread_pointer)

    def _attempt(self, name: str, *arguments: Any) -> int:
        try:
            return self.lib.attempt(name, *arguments)
        finally:
            self._raise_interruption()

    def _raise_interruption(self) -> None:
        interruption, self._interruption = self._interruption, None
        if interruption:
            raise interruption

    def _shielded(self, callback: Callable[..., int]) -> Callable[..., int]:
        """An exception, such as that of Ctrl-C, cannot pass through C, so it waits until after."""

        def shielded(_context: int, *arguments: int) -> int:
            try:
                return 0 if self._interruption else callback(*arguments)
            except BaseException as exception:
                self._interruption = exception
                return 0

        return shielded

    def _read(self, address: int, buffer: int, size: int) -> int:
        """gdb gives all of a range or none, so after a failure this goes page by page."""
        done, step = 0, size
        while done < size:
            step = min(step, size - done)
            try:
                memory = self._inferior.read_memory(address + done, step)
            except gdb.MemoryError:
                to_page_end = _PAGE_SIZE - (address + done) % _PAGE_SIZE
                if step <= to_page_end:
                    break
                step = to_page_end
                continue
            ctypes.memmove(buffer + done, bytes(memory), step)
            done += step
            step = _PAGE_SIZE
        return done

    def _mappings(self) -> int:
        """By the thread's id: a process whose first thread has exited lists none."""
        thread = gdb.selected_thread()
        try:
            text = Path(
                f"/proc/{thread.ptid[1] if thread else self._inferior.pid}/maps"
            ).read_bytes()
        except OSError:
            return 0
        self._maps = ctypes.create_string_buffer(text)
        return ctypes.addressof(self._maps)

    def _thread(self, index: int) -> int:
        return ctypes.addressof(self._threads[index]) if index < len(self._threads) else 0
