"""Takes gdb through Java frames. Each is a frame of gdb's own, so an inlined one has a number too.

gdb may be in the midst of building a frame: nothing here may run a command or ask for another.
"""

import contextlib
from typing import NamedTuple

import gdb

from . import library
from .session import WORD_MASK
from .stack import Stack
from .tracker import Chain, Tracker, Trackers

_WORD_SIZE = 8


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value
    special: gdb.Value


class _IdOfAnyFunction(NamedTuple):
    sp: gdb.Value


def _word(number: int) -> gdb.Value:
    return gdb.Value(number - (number >> 63 << 64))


def disable_rivals() -> None:
    """Some distributions' debug packages have gdb load an unwinder, which would fight with ours."""
    for each in (*gdb.frame_unwinders, *gdb.frame_filters.values()):
        if each.name.startswith("OpenJDK"):
            each.enabled = False


def _match(chain: Chain, stack: Stack, level: int, place: tuple[int, int]) -> int | None:
    """Which of our frames gdb has reached. It skips those that it finds in native debug data."""
    if not chain.indices:
        return 0 if stack.frames else None
    if level in chain.indices:
        return chain.indices[level]
    last = chain.indices[chain.last_level]
    if stack.frames[last].kind == library.FRAME_SIGNAL and last + 1 < len(stack.frames):
        return last + 1
    return next((index for index in stack.places.get(place, ()) if index > last), None)


def _return_to_nowhere(tracker: Tracker, pending: gdb.PendingFrame, sp: int) -> gdb.UnwindInfo:
    assert tracker.stubs
    nowhere, session = _word(tracker.stubs.nowhere), tracker.session()
    info = pending.create_unwind_info(FrameId(_word(sp), nowhere, gdb.Value(0)))
    info.add_saved_register(session.pc_name, nowhere)
    info.add_saved_register(session.sp_name, _word(sp))
    return info


def _detour(tracker: Tracker, pending: gdb.PendingFrame) -> gdb.UnwindInfo | None:
    detour, session = tracker.detour, tracker.session()
    assert detour and tracker.stubs
    pc = int(pending.read_register(session.pc_name)) & WORD_MASK
    if pc == tracker.stubs.nowhere:
        # After `finish` it must differ from the frame before, and after a step equal its frame.
        sp = detour.frame_sp + (detour.level is not None)
        return pending.create_unwind_info(_IdOfAnyFunction(_word(sp)))
    if pending.level() or detour.level is not None:
        return None
    if detour.exit is None and gdb.solib_name(pc) != detour.library:
        # By a return, or by a tail call, which leaves only the return address.
        sp = int(pending.read_register(session.sp_name)) & WORD_MASK
        detour.exit = pc if sp >= detour.frame_sp - _WORD_SIZE else None
    return _return_to_nowhere(tracker, pending, detour.frame_sp - 1) if pc == detour.exit else None


class Unwinder:
    name = "jvmscope"

    def __init__(self, trackers: Trackers) -> None:
        self.enabled = True
        self._trackers = trackers
        self._unwind = trackers.safely(self._unwind_or_fail, None)

    def __call__(self, pending: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        return self._unwind(pending)

    def _unwind_or_fail(self, pending: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        tracker = self._trackers.current()
        thread = gdb.selected_thread() if tracker.has_vm else None
        if not thread:
            return None
        level, tid = pending.level(), thread.ptid[1]
        if tracker.detour and tracker.detour.tid == tid and (info := _detour(tracker, pending)):
            return info
        chain = tracker.chains.get(tid)
        if chain and not tracker.running and (index := self._after_claimed(tracker, chain, level)):
            return self._answer(tracker, chain, index, pending)
        names = tracker.session().pc_name, tracker.session().sp_name
        pc, sp = (int(pending.read_register(name)) & WORD_MASK for name in names)
        if not chain or self._is_innermost(tracker, chain, level, (pc, sp)):
            chain = self._begin(tracker, tid, pending)
            if tracker.running and gdb.solib_name(pc):
                # A step or a condition in native code seldom looks further, so the walk can wait.
                chain.indices[level], chain.last_level = 0, level
                return None
        index = _match(chain, tracker.stack(chain), level, (pc, sp))
        return None if index is None else self._answer(tracker, chain, index, pending)

    def _answer(
        self, tracker: Tracker, chain: Chain, index: int, pending: gdb.PendingFrame
    ) -> gdb.UnwindInfo | None:
        chain.last_level = pending.level()
        chain.indices[chain.last_level] = index
        stack = tracker.stack(chain)
        detour = tracker.detour
        if detour and (detour.tid, detour.level) == (chain.tid, chain.last_level):
            return _return_to_nowhere(tracker, pending, detour.frame_sp)
        return self._caller(tracker, stack, index, pending) if stack.frames[index].claimed else None

    @staticmethod
    def _after_claimed(tracker: Tracker, chain: Chain, level: int) -> int | None:
        """Most frames follow one that we answered for, so gdb need not be asked where they are."""
        last = chain.indices.get(level - 1)
        if last is None:
            return None
        frames = tracker.stack(chain).frames
        return last + 1 if last + 1 < len(frames) and frames[last].claimed else None

    @staticmethod
    def _is_innermost(tracker: Tracker, chain: Chain, level: int, place: tuple[int, int]) -> bool:
        """Its level is above 0 where native functions are inlined into it."""
        if level <= next(iter(chain.indices), 0):
            return True
        if not tracker.running:
            return False
        places = tracker.stack(chain).places
        return level <= chain.last_level or places.get(place, [0]) == [0]

    @staticmethod
    def _begin(tracker: Tracker, tid: int, pending: gdb.PendingFrame) -> Chain:
        disable_rivals()
        if tracker.running:
            tracker.forget_reads()
        old = tracker.chains.pop(tid, None)
        chain = tracker.chains[tid] = Chain(tid, tracker.session().registers_of(pending))
        if old and old.top == chain.top:
            chain.stack = old.stack
        return chain

    @staticmethod
    def _caller(
        tracker: Tracker, stack: Stack, index: int, pending: gdb.PendingFrame
    ) -> gdb.UnwindInfo:
        frame = stack.frames[index]
        sp = _word(frame.id_sp)
        info = pending.create_unwind_info(FrameId(sp, sp, gdb.Value(frame.id_depth)))
        if index + 1 < len(stack.frames):
            caller = stack.frames[index + 1]
            session = tracker.session()
            names = session.register_names
            registers = {names[number]: value for number, value in stack.registers(caller).items()}
            registers |= {session.pc_name: caller.pc, session.sp_name: caller.sp}
            for name, value in registers.items():
                info.add_saved_register(name, _word(value))
            # gdb asks each frame for this, if the machine has it, to unwind the C code further out.
            if session.mask_name:
                with contextlib.suppress(ValueError, gdb.error):
                    mask = _word(int(pending.read_register(session.mask_name)) & WORD_MASK)
                    info.add_saved_register(session.mask_name, mask)
        return info
