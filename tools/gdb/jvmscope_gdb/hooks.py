"""Adds Java's side to the gdb commands that ask no frame filter."""

import gdb

from .classes import JavaClass
from .expressions import stub_variables
from .frame_filter import source_file
from .front_end import define_hooks, is_mi, output_of
from .library import Library
from .stack import Frame, Stack
from .symbols import Symbols
from .tracker import Trackers

_MOVES = "frame", "up", "down"
_HOOKS = {
    **{f"hook-{each}": f"before-{each}" for each in _MOVES},
    **{f"hookpost-{each}": "frame" for each in (*_MOVES, "thread")},
    "hook-thread": "unmute",
    "hook-list": "source",
    "info hookpost-args": "args",
    "info hookpost-locals": "locals",
}
_MUTE = "suppress-cli-notifications"


def _frame_lines(lib: Library, stack: Stack, frame: Frame, level: int) -> list[str]:
    file, source_name, line, note = stack.place(frame)
    arguments = (f"{each.name}={each.text}" for each in stack.variables(frame) if each.parameter)
    place = f" at {file}:{line}" if file and line else ""
    heading = f"{stack.name(frame)}{note}{stack.caveats(frame)} ({', '.join(arguments)}){place}"
    lines = [f"#{level:<2} {heading} [{stack.execution(frame)}]"]
    if line and (path := source_file(source_name)):
        for text in path.read_bytes().splitlines()[line - 1 : line]:
            lines.append("\t".join([str(line), *map(lib.text, text.split(b"\t"))]))
    return lines


class Hooks(gdb.Command):
    """Show the selected Java frame, or its variables. Hooks run this after gdb's own commands.
    Usage: jvm-show frame|args|locals
    """

    def __init__(self, trackers: Trackers, symbols: Symbols) -> None:
        super().__init__("jvm-show", gdb.COMMAND_OBSCURE)
        self._trackers, self._symbols = trackers, symbols
        self._defined = self._nested = self._muted = False
        self._printed_anyway: int | None = None  # the level at which muting has no effect
        self._listed: tuple[str, int] | None = None
        self.show = trackers.safely(self._show, None)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if not self._nested:
            self.show(argument)

    def define(self) -> None:
        if not self._defined:
            self._defined = True
            hooks = {hook: f"jvm-show {part}" for hook, part in _HOOKS.items()}
            defined = output_of("show user")
            for move in _MOVES:  # only our own hook would speak for a gdb that is muted
                if is_mi() or f'User command "hookpost-{move}"' in defined:
                    del hooks[f"hook-{move}"]
            define_hooks(hooks)
            # A command that fails runs no hook after it.
            gdb.events.before_prompt.connect(self.unmute)

    def unmute(self) -> None:
        if self._muted:
            self._muted = False
            gdb.set_parameter(_MUTE, False)

    def native_frame_text(self) -> str:
        """What gdb itself says of the selected frame."""
        self._nested = True
        try:
            return str(gdb.execute("frame", to_string=True))
        finally:
            self._nested = False

    def _show(self, part: str) -> None:
        was_muted = self._muted
        self.unmute()
        tracker = self._trackers.current()
        if not tracker.has_vm or not gdb.selected_thread() or gdb.selected_thread().is_running():
            return
        selected = gdb.selected_frame()
        if part.startswith("before-"):
            # gdb would print a Java frame as `??`, so it keeps quiet until the frame is known.
            self._muted = not gdb.parameter(_MUTE)
            self._printed_anyway = selected.level() if part == "before-frame" else None
            gdb.set_parameter(_MUTE, True)
            return
        found = tracker.find(selected)
        if part == "frame":
            self._listed = None
        if part == "frame" and (not found or not found[1].generated or selected.function()):
            if was_muted and selected.level() != self._printed_anyway:
                gdb.write(self.native_frame_text())
        elif found and found[1].generated:
            self._show_java(part, selected, *found)

    def _show_java(self, part: str, selected: gdb.Frame, stack: Stack, frame: Frame) -> None:
        lines = []
        if part == "frame":
            lines = _frame_lines(self._trackers.lib, stack, frame, selected.level())
        elif part == "source" and not selected.function():
            self._aim_list(stack, frame)
        elif part in ("args", "locals"):
            shown = {each.name for each in stub_variables(selected)}
            chosen = (each for each in stack.variables(frame) if each.parameter == (part == "args"))
            lines = [f"{each.name} = {each.text}" for each in chosen if each.name not in shown]
        gdb.write("".join(f"{line}\n" for line in lines))

    def _aim_list(self, stack: Stack, frame: Frame) -> None:
        """Has the next `list` show the frame's line, and those after it go on from there."""
        _file, name, line, _note = stack.place(frame)
        # A location has no escapes, and gdb would evaluate what follows a stray quote.
        if not line or "'" in name or self._listed == (name, line):
            return
        self._listed = name, line
        if all(each.source_name != name for each in self._symbols.classes):
            directory, _, file = name.rpartition("/")
            self._symbols.load(JavaClass(f"{directory.replace('/', '.')}.", file))
        before = line - (gdb.parameter("listsize") or 0) // 2 - 1
        gdb.execute(f"list '{name}':{max(before, 1)},{max(before, 1)}", to_string=True)
        if before < 1:
            gdb.execute("list 1,0", to_string=True)  # no lines, so that the next is the first
