"""One thread's frames as the library found them, in the terms that gdb needs."""

import ctypes
import functools
from dataclasses import dataclass
from typing import NamedTuple

from . import library
from .session import Registers, Session

_NO_OUTER_FRAME = 1 << 62


@functools.cache
def _set_bits(bits: int) -> list[int]:
    return [number for number in range(bits.bit_length()) if bits >> number & 1]


class Variable(NamedTuple):
    name: str
    text: str
    parameter: bool


class Place(NamedTuple):
    file: str
    source_name: str  # the file, under its package's directory
    line: int
    note: str  # for after the frame's name


@dataclass(slots=True)
class Frame:
    """`pc` and `sp` are what gdb is told, so a frame that has none borrows a callee's."""

    handle: int
    index: int  # in the library's stack
    kind: int
    pc: int
    sp: int
    # Whether the plug-in finds the caller, and if so, the id that gdb knows the frame by.
    claimed: bool = True
    id_sp: int = 0
    id_depth: int = 0

    @property
    def generated(self) -> bool:
        """Whether gdb has no name for it."""
        return self.kind not in (library.FRAME_NATIVE, library.FRAME_SIGNAL)


class Stack:
    """It lasts as long as the session's moment."""

    def __init__(self, session: Session, tid: int, top: Registers, walkable: Registers) -> None:
        self._session = session
        self._lib = lib = session.lib
        self._values = (ctypes.c_uint64 * len(session.register_names))()
        self._thread = session.read("read_stack", ctypes.byref(walkable.thread(tid)))
        # Not gdb's where the core is that of a forked copy.
        self.tid: int = lib.thread_tid(self._thread)
        self.frames: list[Frame] = []
        self.places: dict[tuple[int, int], list[int]] = {}
        pc = sp = native_pc = 0
        for index in range(lib.thread_frame_count(self._thread)):
            handle = lib.thread_frame(self._thread, index)
            pc, sp = lib.frame_pc(handle) or native_pc or pc, lib.frame_sp(handle) or sp
            frame = Frame(handle, index, lib.frame_kind(handle), pc, sp)
            if not frame.generated:
                native_pc = pc
                frame.claimed = not lib.call("jvmscope_frame_unwinds_natively", handle) & 0xFF
            self.frames.append(frame)
        session.check_memory()
        self.at_stub = top != walkable and any(map(self.is_java, self.frames))
        if self.at_stub:
            self._hide_agent(dict(zip(session.register_names, top.values, strict=True)))
        for index, frame in enumerate(self.frames):
            self.places.setdefault((frame.pc, frame.sp), []).append(index)
        self._give_ids()

    def _hide_agent(self, top: dict[str, int]) -> None:
        """The stub stands for the Java frame that the agent was called about."""
        first = next(frame for frame in self.frames if self.is_java(frame))
        del self.frames[: first.index]
        first.pc, first.sp = top[self._session.pc_name], top[self._session.sp_name]

    def _give_ids(self) -> None:
        """gdb wants ids that rise along the stack, and that stay the same while a frame runs.

        Java frames may share an sp, move it, or lie on another stack. So a run of them is known by
        the sp of the native frame that called it, and each by its distance from there.
        """
        outer_sp, depth = _NO_OUTER_FRAME, 0
        for frame in reversed(self.frames):
            depth += 1
            frame.id_sp, frame.id_depth = outer_sp, depth
            if not frame.generated:
                # gdb finds a native function's variables from its id.
                frame.id_sp = self._lib.frame_end(frame.handle) or frame.sp
                if not frame.claimed or frame.sp < outer_sp:
                    outer_sp, depth = frame.sp, 0

    @functools.cached_property
    def has_generated_frames(self) -> bool:
        return any(frame.generated for frame in self.frames)

    @property
    def may_have_virtual_thread(self) -> bool:
        classes = (self._lib.frame_class(frame.handle) for frame in self.frames)
        return b"java.lang.VirtualThread" in classes

    def registers(self, frame: Frame) -> dict[int, int]:
        """The known ones, by number."""
        known = self._lib.frame_registers(frame.handle, self._values, len(self._values))
        return {number: self._values[number] for number in _set_bits(known)}

    def is_java(self, frame: Frame) -> bool:
        return bool(self._lib.frame_flags(frame.handle) & library.FLAG_JAVA)

    def is_native_method(self, frame: Frame) -> bool:
        return frame.kind == library.FRAME_NATIVE_METHOD

    def name(self, frame: Frame) -> str:
        lib, handle = self._lib, frame.handle
        if method := lib.frame_method(handle):
            return lib.text(lib.frame_class(handle) + b"." + method)
        return f"<{lib.text(lib.frame_function(handle)) or 'stub'}>"

    def caveats(self, frame: Frame) -> str:
        """What has to be said after a frame's name for it not to mislead."""
        flags = self._lib.frame_flags(frame.handle)
        text = " [approximate]" if flags & library.FLAG_APPROXIMATE else ""
        if flags & library.FLAG_GAP_FOLLOWS:
            text += " [its callers are missing]"
        if frame is self.frames[-1] and (reason := self._lib.thread_stopped_because(self._thread)):
            text += f" [incomplete: {self._lib.text(reason)}]"
        return text

    def execution(self, frame: Frame) -> str:
        """Such as "interpreted" or "inlined C2"."""
        words = self._lib.frame_kind_name(frame.kind), self._lib.frame_tier(frame.handle)
        return self._lib.text(b" ".join(filter(None, words)))

    def place(self, frame: Frame) -> Place:
        """The mapped one if there is any, since the JVM's own line may be in no file."""
        lib, handle = self._lib, frame.handle
        line = lib.frame_line(handle)
        if pointer := lib.frame_mapped_line(handle):
            mapped = pointer.contents
            call = f", inlined at {lib.text(mapped.call_file)}:{mapped.call_line}"
            note = f" [JVM line {line}{call if mapped.call_file else ''}]"
            return Place(lib.text(mapped.file), lib.text(mapped.source_name), mapped.line, note)
        name = lib.frame_source_name(handle)
        self._session.check_memory()
        return Place(lib.text(lib.frame_file(handle)), lib.text(name), line, "")

    def variables(self, frame: Frame) -> list[Variable]:
        return [self._variable(value) for value in self._session.read_locals(frame.handle)]

    def _variable(self, value: int) -> Variable:
        lib = self._lib
        parameter = lib.value_flags(value) & library.VALUE_PARAMETER
        return Variable(lib.text(lib.value_name(value)), lib.value_line(value), bool(parameter))
