"""Makes gdb's `step`, `next` and `finish` go by Java lines, and across Java and C.

A hook before each asks the agent for the step. gdb's own command then runs the thread, and a
temporary breakpoint ends it, unless it has ended in C as usual.
"""

import itertools
import re
import struct
from pathlib import Path

import gdb

from . import library
from .agent import Agent, Link, Records
from .front_end import is_mi
from .session import WORD_MASK
from .stack import Frame, Stack
from .stubs import Detour
from .tracker import Tracker, Trackers

_KINDS = {"step": 1, "next": 2, "finish": 3}  # enum step_kind
_C_LIBRARY = re.compile(r"(libc|libpthread|ld-linux)[-.].*")
_JNI_WRAPPERS = "JNIEnv_::"


def _function_at(pc: int) -> gdb.Symbol | None:
    """The outermost, where there are inlined ones."""
    block, function = gdb.current_progspace().block_for_pc(pc), None
    while block:
        function, block = block.function or function, block.superblock
    return function


def _is_of_the_program(link: Link, pc: int) -> bool:
    """Whether it is C code that has lines, and is neither the JDK's nor the system's."""
    file = Path(gdb.solib_name(pc) or gdb.current_progspace().filename).resolve()
    if file.is_relative_to(link.home) or _C_LIBRARY.fullmatch(file.name):
        return False
    function = _function_at(pc)
    return bool(function and not function.name.startswith(_JNI_WRAPPERS))


def _unwind_again(tracker: Tracker) -> None:
    level = gdb.selected_frame().level()
    tracker.forget_frames()
    gdb.invalidate_cached_frames()
    frame = gdb.newest_frame()
    for _ in range(level):
        frame = frame.older() or frame
    frame.select()


class _End(gdb.Breakpoint):
    """One place where the step may end."""

    def __init__(self, lowest_sp: int = 0, **location: object) -> None:
        super().__init__(internal=True, **location)
        self.thread = gdb.selected_thread().global_num
        self.silent = not is_mi()  # gdb would print its number
        self._lowest_sp = lowest_sp

    def stop(self) -> bool:
        return int(gdb.newest_frame().read_register("sp")) & WORD_MASK >= self._lowest_sp


class _Result(gdb.FinishBreakpoint):
    wanted = True

    def stop(self) -> bool:
        if self.wanted and self.return_value is not None:
            gdb.write(f"Value returned is ${gdb.add_history(self.return_value)} = ")
            gdb.write(f"{self.return_value.format_string()}\n")
        return False


class Stepper:
    def __init__(self, trackers: Trackers, agent: Agent) -> None:
        self._trackers, self._agent = trackers, agent
        self._serials = itertools.count(1)
        self._ends: list[gdb.Breakpoint] = []
        self._origin: tuple[str | None, int] | None = None
        self._skip = ""
        self._stepping = False
        agent.on("step", self._on_line)
        agent.on("native", self._on_native)

    def before(self, command: str) -> None:
        tracker, link = self._trackers.current(), self._agent.link
        thread = gdb.selected_thread()
        if not tracker.has_vm or not thread or thread.is_running():
            return
        self.end()
        self._delete_ends()
        if not (chain := gdb.newest_frame() and tracker.selected_chain()):
            return
        stack = tracker.stack(chain)
        if command in ("jump", "return"):
            found = tracker.find(gdb.selected_frame())
            if stack.at_stub or (command == "return" and found and stack.is_java(found[1])):
                raise gdb.GdbError(f"`{command}` would corrupt the JVM; use `finish` or `tbreak`.")
        elif not link or not tracker.stubs or not stack.frames:
            self._refuse_in_java(command, stack, self._agent.why_absent())
        elif stack.at_stub:
            if command in ("until", "advance"):
                raise gdb.GdbError(f"`{command}` does not know Java; use `tbreak` and `continue`.")
            if command in _KINDS:
                self._begin(tracker, link, stack, command)
        elif self._may_call(link, stack):
            if command in _KINDS and self._begin(tracker, link, stack, command):
                self._call(tracker, link)
        else:
            reason = "the thread is not at a line's start; `tbreak` at one, and `continue`"
            self._refuse_in_java(command, stack, reason)

    @staticmethod
    def _refuse_in_java(command: str, stack: Stack, reason: str) -> None:
        if command in ("step", "next") and reason and stack.frames and stack.frames[0].generated:
            raise gdb.GdbError(f"Cannot step in Java code: {reason}.")

    @staticmethod
    def _may_call(link: Link, stack: Stack) -> bool:
        """Only a thread that the JVM takes to be in native code may use JVMTI."""
        for frame in stack.frames:
            if stack.is_java(frame) or frame.kind == library.FRAME_SIGNAL:
                if not stack.is_native_method(frame):
                    return False
                break
        return not stack.frames[0].generated and _is_of_the_program(link, stack.frames[0].pc)

    def _call(self, tracker: Tracker, link: Link) -> None:
        detour, tracker.detour = tracker.detour, None
        ends = [each for each in self._ends if each.is_valid()]
        try:
            is_java_thread = link.call()
        except gdb.error as error:
            self.end()
            raise gdb.GdbError(f"{error}\nSo the command was not run.") from None
        if is_java_thread:
            tracker.detour = detour
        else:
            for each in ends:
                each.enabled = False
        _unwind_again(tracker)

    def _begin(self, tracker: Tracker, link: Link, stack: Stack, command: str) -> bool:
        """False where gdb needs no help."""
        theirs = gdb.selected_frame() if command == "finish" else gdb.newest_frame()
        if theirs.type() == gdb.INLINE_FRAME and command == "finish":
            return False
        while theirs.type() == gdb.INLINE_FRAME:
            theirs = theirs.older()
        if not (found := tracker.find(theirs)):
            return False
        frame = found[1]
        index = stack.frames.index(frame)
        callers = stack.frames[index + 1 :]
        leaves = frame.generated or self._is_called_by_jvm(link, stack, callers)
        if not leaves and command != "step":
            return False

        tid = gdb.selected_thread().ptid[1]
        self._stepping = True
        self._origin = None if command == "finish" else (theirs.name(), len(callers))
        above = sum(map(stack.is_java, stack.frames[:index]))
        link.write(step_tid=tid, step_kind=_KINDS[command], step_frames=above)
        link.write(step_serial=next(self._serials))
        if command == "step" and not frame.generated:
            self._skip_jni_functions(link)
        if not leaves:
            return True
        self._end_on_return_to_c(link, callers)
        detour = Detour(tid, frame.id_sp)
        if command == "finish":
            detour.level = theirs.level()
            if not frame.generated:
                self._ends.append(_Result(theirs, internal=True))
        elif tracker.stubs and frame.generated:
            detour.exit = tracker.stubs.way_out
        else:
            detour.library = gdb.solib_name(frame.pc)
        tracker.detour = detour
        _unwind_again(tracker)
        return True

    @staticmethod
    def _is_called_by_jvm(link: Link, stack: Stack, callers: list[Frame]) -> bool:
        for frame in callers:
            if frame.generated:
                return any(map(stack.is_java, callers))
            file = gdb.solib_name(frame.pc)
            if not file or not Path(file).resolve().is_relative_to(link.home):
                break
        return False

    def _end_on_return_to_c(self, link: Link, callers: list[Frame]) -> None:
        """JVMTI says nothing when a callback returns."""
        for frame in callers:
            if not frame.generated and _is_of_the_program(link, frame.pc - 1):
                self._ends.append(_End(frame.sp, spec=f"*{frame.pc:#x}"))
                return

    def _skip_jni_functions(self, link: Link) -> None:
        """Where the JVM has debug information, `step` would go into them."""
        table = link.inferior.read_memory(link.jni_functions.start, len(link.jni_functions))
        functions = (_function_at(pc) for (pc,) in struct.iter_unpack("<Q", table) if pc)
        names = {each.name.partition("(")[0] for each in functions if each}
        pattern = "|".join(sorted(name for name in names if re.fullmatch(r"[\w:]+", name)))
        pattern = f"^{_JNI_WRAPPERS}" + (f"|^({pattern})([(]|$)" if pattern else "")
        gdb.execute(f"skip -rfunction {pattern}", to_string=True)
        self._skip = gdb.execute("info skip", to_string=True).splitlines()[-1].split()[0]

    def _on_line(self, records: Records) -> None:
        self._ends.append(_End(spec=f"*{int(records[0][1]):#x}"))

    def _on_native(self, records: Records) -> None:
        pc = int(records[0][1])
        if function := _function_at(pc):
            file, name = function.symtab.filename, function.name
            self._ends.append(_End(source=file, function=name, qualified=True))

    def on_continue(self) -> None:
        tracker = self._trackers.current()
        if tracker.detour and tracker.detour.level is not None:
            tracker.detour = None

    def choose_waiter(self) -> None:
        tracker, link = self._trackers.current(), self._agent.link
        if not link or link.inferior != tracker.inferior:
            return
        link.waiter = 0
        chain = gdb.newest_frame() and tracker.selected_chain()
        stack = tracker.stack(chain) if chain else None
        if stack and stack.frames and self._may_call(link, stack):
            link.waiter = gdb.selected_thread().ptid[1]

    def end(self) -> None:
        """Any stop ends the step. gdb may yet print its breakpoint, so that stays for now."""
        self._trackers.current().detour = None
        for each in self._ends:
            if isinstance(each, _Result):
                each.wanted = False
            elif each.is_valid():
                each.enabled = False
        if self._stepping and self._agent.link:
            self._agent.link.write(step_tid=0, step_serial=next(self._serials))
        self._stepping = False
        if self._skip:
            gdb.execute(f"skip delete {self._skip}")
            self._skip = ""

    def _delete_ends(self) -> None:
        while self._ends:
            if (each := self._ends.pop()).is_valid():
                each.delete()

    def forget(self) -> None:
        self.end()
        self._delete_ends()

    def report(self, frame_text: str) -> None:
        """Prints a silent stop as gdb prints the end of a step."""
        tracker = self._trackers.current()
        heading, _, source = frame_text.partition("\n")
        found = tracker.find(frame := gdb.newest_frame())
        place = (frame.name(), len(found[0].frames) - 1) if found else None
        if place != self._origin or not source:
            gdb.write(re.sub(r"^#0 +(0x\w+ in )?", "", heading) + "\n")
        gdb.write(source)
        gdb.execute("display")


def ends_silently(event: gdb.StopEvent) -> bool:
    hit = getattr(event, "breakpoints", ())
    return bool(hit) and all(isinstance(each, _End) and each.silent for each in hit)
