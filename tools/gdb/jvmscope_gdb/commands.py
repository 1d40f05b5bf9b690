"""The commands that the plug-in adds."""

import contextlib
import ctypes
import functools
import re
import shlex
from collections.abc import Callable, Iterator, Sequence

import gdb

from . import library
from .failures import failing_as_gdb_does
from .library import Compilation, LibraryError, OsThread
from .numbering import Owner, renumbered
from .session import WORD_MASK, Session
from .signals import add_signal
from .stack import Frame, Stack
from .tracker import Tracker, Trackers

_EXIT_PARTIAL = 3
_TAKE_A_FRAME = ("frame", "print")


class _Command(gdb.Command):
    def __init__(
        self, name: str, trackers: Trackers, action: Callable[[Tracker, str], None]
    ) -> None:
        self.__doc__ = (action.__doc__ or "").replace("\n    ", "\n").strip()
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)
        self._trackers, self._action = trackers, action

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        with _reading(self._trackers.current()) as tracker:
            self._action(tracker, argument.strip())


class _Call(gdb.Function):
    """Runs a command of the plug-in's. `call psf()` and `call pp(x)` are macros for this."""

    def __init__(self) -> None:
        super().__init__("_jvm_command")

    def invoke(self, command: gdb.Value) -> gdb.Value:
        try:
            gdb.execute(command.string())
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        return gdb.Value(0)


def define_calls() -> None:
    """HotSpot's developers call these as functions, which only its debug builds have."""
    for name in "psf", "pfl":
        gdb.execute(f'macro define {name}() ((void) $_jvm_command("{name}"))')
    for name in "pp", "findpc", "disnm":
        gdb.execute(f'macro define {name}(x) ((void) $_jvm_command("{name} " #x))')


@contextlib.contextmanager
def _reading(tracker: Tracker) -> Iterator[Tracker]:
    if not gdb.selected_thread():
        raise gdb.GdbError("There is no process or core; use `run`, `attach` or `core-file`.")
    with failing_as_gdb_does(tracker):
        tracker.retry_after_lack_of_memory()
        _activate(tracker)
        yield tracker


def _activate(tracker: Tracker) -> None:
    """A program may have a JVM linked in, which no library's name gives away."""
    if tracker.has_vm:
        return
    tracker.activate()
    try:
        tracker.session()
    except (LibraryError, MemoryError):
        tracker.abandon()
        raise
    gdb.invalidate_cached_frames()


@contextlib.contextmanager
def _selection_kept() -> Iterator[None]:
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        yield
    finally:
        thread.switch()
        frame = gdb.newest_frame()
        for _ in range(level):
            frame = frame.older() or frame
        frame.select()


def _os_threads(tracker: Tracker) -> list[OsThread]:
    session, inferior = tracker.session(), tracker.inferior
    if inferior.connection.type == "core":
        return []
    threads = []
    selected = gdb.selected_thread()
    with _selection_kept():
        for each in reversed(inferior.threads()):
            thread = OsThread(ctypes.sizeof(OsThread), each.ptid[1])
            if each.is_stopped():
                each.switch()
                registers = session.registers_of(gdb.newest_frame())
                thread = tracker.walkable(registers).thread(each.ptid[1])
            if each == selected:
                with contextlib.suppress(gdb.error):
                    add_signal(thread)
            thread.name = each.name.encode() if each.name else None
            threads.append(thread)
    return threads


@contextlib.contextmanager
def _whole_process(tracker: Tracker) -> Iterator[Session]:
    """A moment that has every thread's registers. It ends the handles of our frames."""
    session = tracker.session()
    threads = _os_threads(tracker)
    try:
        session.pause(threads)
        yield session
    finally:
        tracker.forget_reads()


def _output(session: Session, *words: str) -> tuple[str, str]:
    status, out, err = session.run(words)
    if status not in (0, _EXIT_PARTIAL):
        gdb.write(out)
        raise gdb.GdbError(err.strip().replace("`jvmscope ", "`jvm "))
    return out, err


def _show(tracker: Tracker, *outputs: tuple[str, str]) -> None:
    """Not within _whole_process, since gdb's frames need a moment of their own."""
    levels_of = functools.cache(functools.partial(_levels, tracker))
    by_name = functools.cache(functools.partial(_owners_by_name, tracker))
    with _selection_kept():
        texts = [
            (renumbered(out, levels_of, lambda name: by_name().get(name)), err)
            for out, err in outputs
        ]
    for out, err in texts:
        gdb.write(out)
        gdb.write(err, gdb.STDERR)


def _run(tracker: Tracker, *words: str) -> None:
    with _whole_process(tracker) as session:
        output = _output(session, *words)
    _show(tracker, output)


def _owners_by_name(tracker: Tracker) -> dict[str, Owner | None]:
    """None for a name that several threads have."""
    lib, owners = tracker.lib, dict[str, Owner | None]()
    with _whole_process(tracker) as session:
        for thread in library.items(session.read("read_threads", None)):
            name = lib.text(ctypes.string_at(lib.call("jvmscope_thread_name", thread)))
            tid, carrier = lib.thread_tid(thread), lib.thread_carrier(thread)
            owners[name] = None if name in owners else Owner(carrier or tid, bool(carrier))
    return owners


def _levels(tracker: Tracker, owner: Owner) -> dict[int, int] | None:
    tid, is_virtual = owner
    threads = [each for each in tracker.inferior.threads() if each.is_stopped()]
    thread = next((each for each in threads if each.ptid[1] == tid), None)
    if not thread:
        return None
    thread.switch()
    levels, stack = {}, None
    with contextlib.suppress(gdb.error):
        frame = gdb.newest_frame()
        while frame:
            if frame.type() != gdb.INLINE_FRAME and (found := tracker.find(frame)):
                stack, levels[found[1].index] = found[0], frame.level()
            frame = frame.older()
    if is_virtual or not stack or not stack.may_have_virtual_thread:
        return levels
    with _whole_process(tracker) as session:
        above = sum(count for _name, count in _owners(session, tid)[:-1])
    return {index - above: level for index, level in levels.items()}


def _owners(session: Session, tid: int) -> list[tuple[str, int]]:
    """The threads whose frames are on one stack, innermost first, and how many each has there."""
    lib = session.lib
    mounted = [
        (hex(lib.thread_object(thread)), lib.thread_frame_count(thread))
        for thread in library.items(session.read("read_threads", None))
        if lib.thread_carrier(thread) == tid
    ]
    return [*mounted, (str(tid), WORD_MASK)]


def _frame_options(owners: Sequence[tuple[str, int]], index: int) -> list[str]:
    for name, count in owners:
        if index < count:
            return [f"--thread={name}", f"--frame={index}"]
        index -= count
    return []


def _selected_stack(tracker: Tracker) -> Stack:
    gdb.newest_frame()  # which has the unwinder begin a chain
    tracker.session()  # which says why there is none
    if not (chain := tracker.selected_chain()):
        raise gdb.GdbError("The plug-in's unwinder is off; use `enable unwinder`.")
    return tracker.stack(chain)


def _selected(tracker: Tracker) -> tuple[Stack, Frame] | None:
    """A native function that is inlined counts as the one that it is inlined in."""
    frame = gdb.selected_frame()
    while frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    return tracker.find(frame)


def _output_in_selected_frame(tracker: Tracker, *words: str) -> tuple[str, str]:
    found = _selected(tracker)
    tid, index = (found[0].tid, found[1].index) if found else (0, None)
    with _whole_process(tracker) as session:
        options = [] if index is None else _frame_options(_owners(session, tid), index)
        return _output(session, words[0], *options, *words[1:])


def java_text(tracker: Tracker, expression: str) -> str:
    with _reading(tracker):
        return "".join(_output_in_selected_frame(tracker, "print", "--", expression))


def _address(expression: str) -> str:
    if not expression:
        raise gdb.GdbError("Give an address, or an expression such as $pc.")
    value = gdb.parse_and_eval(expression)
    if value.type.code == gdb.TYPE_CODE_FUNC:
        value = value.address
    return hex(int(value) & WORD_MASK)


def _describe_compilation(lib: library.Library, item: Compilation) -> str:
    text = f'"{lib.text(item.thread_name)}" tid {item.tid} is compiling {lib.text(item.title)}'
    if item.tier:
        text += f" with {lib.text(item.tier)}"
    if item.osr_bci >= 0:
        text += f", from the loop at bci {item.osr_bci}"
    if item.file and item.line:
        text += f" at {lib.text(item.file)}:{item.line}"
    if item.mapped:
        text += f" ({lib.text(item.mapped.contents.text)})"
    return text


def _compiling(tracker: Tracker) -> None:
    tid = _selected_stack(tracker).tid
    report = tracker.moment().read("read_compilations")
    compilations = [Compilation.from_address(item) for item in library.items(report)]
    for item in compilations:
        mark = "*" if item.tid == tid else " "
        gdb.write(f"{mark} {_describe_compilation(tracker.lib, item)}\n")
    if not compilations:
        gdb.write("No method is being compiled.\n")


def jvm(tracker: Tracker, argument: str) -> None:
    """Run a jvmscope command on gdb's process or core.
    Usage: jvm COMMAND [ARGUMENTS]
    `jvm --help` lists the commands; leave out their TARGET. `jvm frame` and `jvm print` use the
    selected frame unless --thread is given.
    `jvm compiling` names the methods that the JIT is compiling; * marks the selected thread's.
    `jvm catch [CLASS]` stops where an exception is thrown, and `jvm watch CLASS.FIELD` where a
    field is written.
    See also psf, pfl, disnm, pp and findpc.
    """
    try:
        words = shlex.split(argument) or ["--help"]
    except ValueError as error:
        raise gdb.GdbError(f"{error}; close the quote, or put a backslash before it") from None
    if words == ["compiling"]:
        _compiling(tracker)
    elif words[0] in _TAKE_A_FRAME and not any(word.startswith("--thread") for word in words):
        _show(tracker, _output_in_selected_frame(tracker, *words))
    else:
        _run(tracker, *words)


def psf(tracker: Tracker, _argument: str) -> None:
    """Print the selected thread's stack frames, with their values and locks.
    Usage: psf
    """
    tid = _selected_stack(tracker).tid
    _run(tracker, "stack", "--locals", f"--thread={tid}")


def pfl(tracker: Tracker, _argument: str) -> None:
    """Print the layout of the selected thread's Java frames, slot by slot.
    Usage: pfl
    `jvm frame` prints that of the selected frame alone.
    """
    stack = _selected_stack(tracker)
    indices = [
        frame.index
        for frame in stack.frames
        if stack.is_java(frame) and frame.kind != library.FRAME_INLINED
    ]
    if not indices:
        raise gdb.GdbError("This thread has no Java frames; choose another with `thread`.")
    with _whole_process(tracker) as session:
        owners = _owners(session, stack.tid)
        options = (_frame_options(owners, index) for index in indices)
        outputs = [_output(session, "frame", "--context=0", *each) for each in options]
    _show(tracker, *((f"{out}\n", err) for out, err in outputs))


def disnm(tracker: Tracker, argument: str) -> None:
    """Disassemble the compiled method, stub or function around an address, with annotations.
    Usage: disnm ADDRESS
    """
    _run(tracker, "disasm", _address(argument))


def findpc(tracker: Tracker, argument: str) -> None:
    """Say which method, stub, object, stack slot or symbol an address is in.
    Usage: findpc ADDRESS
    """
    _run(tracker, "whatis", _address(argument))


def pp(tracker: Tracker, argument: str) -> None:
    """Print the Java object at an address, or else say what is there.
    Usage: pp ADDRESS
    It also takes what `jvm print` does, such as a local variable of the selected Java frame.
    """
    argument = re.sub(r"^\(([^()]*)\)$", r"\1", argument)
    found = _selected(tracker)
    address = None
    if not (found and found[1].generated and argument[:1].isidentifier()):
        with contextlib.suppress(gdb.error):
            address = _address(argument)
    if not address:
        _show(tracker, _output_in_selected_frame(tracker, "print", "--", argument))
        return
    try:
        _run(tracker, "print", address)
    except gdb.GdbError:
        _run(tracker, "whatis", address)


class _Jvm(_Command):
    def __init__(self, trackers: Trackers, stop_at: Callable[[str, list[str]], None]) -> None:
        super().__init__("jvm", trackers, jvm)
        self._stop_at = stop_at

    def invoke(self, argument: str, from_tty: bool) -> None:
        """These two need no process yet."""
        command, *operands = argument.split() or [""]
        if command in ("catch", "watch"):
            self.dont_repeat()
            self._stop_at(command, operands)
        else:
            super().invoke(argument, from_tty)


def register(trackers: Trackers, stop_at: Callable[[str, list[str]], None]) -> None:
    _Jvm(trackers, stop_at)
    _Call()
    for action in psf, pfl, disnm, findpc, pp:
        _Command(action.__name__, trackers, action)
