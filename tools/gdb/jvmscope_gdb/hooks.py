"""Adds Java's side to the gdb commands that ask no frame filter."""

import gdb

from .frame_filter import source_file
from .library import Library
from .stack import Frame, Stack
from .tracker import Trackers

_HOOKS = {
    "hookpost-frame": "frame",
    "hookpost-up": "frame",
    "hookpost-down": "frame",
    "hookpost-thread": "frame",
    "info hookpost-args": "args",
    "info hookpost-locals": "locals",
}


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

    def __init__(self, trackers: Trackers) -> None:
        super().__init__("jvm-show", gdb.COMMAND_OBSCURE)
        self._trackers = trackers
        self._defined = False
        self.show = trackers.safely(self._show, None)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.show(argument)

    def define(self) -> None:
        """A hook that the user has defined stays."""
        if self._defined:
            return
        self._defined = True
        # Asking for each would fail, and a command that fails ends the wait for a `run`.
        defined = gdb.execute("show user", to_string=True)
        for hook, part in _HOOKS.items():
            if f'User command "{hook}"' not in defined:
                gdb.execute(f"define {hook}\njvm-show {part}\nend", to_string=True)

    def _show(self, part: str) -> None:
        tracker = self._trackers.current()
        if not tracker.has_vm or not gdb.selected_thread() or gdb.selected_thread().is_running():
            return
        selected = gdb.selected_frame()
        found = tracker.find(selected)
        if not found or not found[1].generated:
            return
        stack, frame = found
        if part == "frame":
            lines = _frame_lines(tracker.lib, stack, frame, selected.level())
        else:
            chosen = (each for each in stack.variables(frame) if each.parameter == (part == "args"))
            lines = [f"{each.name} = {each.text}" for each in chosen]
        gdb.write("".join(f"{line}\n" for line in lines))
