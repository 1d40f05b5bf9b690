"""Has `print` mean Java's variables in a Java frame."""

import re
from collections.abc import Callable

import gdb

from .expressions import gdb_value
from .failures import failing_as_gdb_does
from .library import LibraryError
from .tracker import Tracker, Trackers
from .translation import Scope

_OPTIONS = re.compile(r"(-.*? -- +|-- +)?(/\w+ *)?")


class Print(gdb.Command):
    """Print the value of an expression. In a Java frame, Java's names come before C's.
    Usage: print [[OPTION]... --] [/FMT] [EXP]
    A Java variable or field may have any .field, [index] and .length after it.
    `help x` describes the formats. The options are those of `set print`, as in -pretty.
    """

    def __init__(self, trackers: Trackers, java_text: Callable[[Tracker, str], str]) -> None:
        self.__doc__ = (self.__doc__ or "").replace("\n    ", "\n").strip()
        super().__init__("print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
        self._trackers, self._java_text = trackers, java_text
        self._scope = trackers.safely(self._selected_scope, None)

    def invoke(self, argument: str, from_tty: bool) -> None:
        expression = _OPTIONS.sub("", argument, count=1)
        options, scope = argument.removesuffix(expression), self._scope()
        with failing_as_gdb_does(self._trackers.current()) as tracker:
            if scope and not options and (path := scope.resolve(expression)):
                self._print_whole(tracker, path)
                return
            if scope:
                expression = scope.translate(expression)
            if re.fullmatch(r"\$\w+", expression):
                value = gdb.parse_and_eval(expression)
                if value.type.code == gdb.TYPE_CODE_VOID:
                    gdb.write(f"${gdb.add_history(value)} = void\n")
            # gdb's own `print` is gone, but this differs only in saying nothing of a void.
            gdb.execute(f"call {options}{expression}", from_tty)

    def _print_whole(self, tracker: Tracker, path: str) -> None:
        text = self._java_text(tracker, path)
        try:
            gdb.write(f"${gdb.add_history(gdb_value(tracker, path))} = {text}")
        except (LibraryError, ValueError):  # nothing to compute with
            gdb.write(text)

    def _selected_scope(self) -> Scope | None:
        tracker, thread = self._trackers.current(), gdb.selected_thread()
        return Scope(tracker) if tracker.has_vm and thread and not thread.is_running() else None
