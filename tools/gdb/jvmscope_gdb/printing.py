"""Has `print` mean Java's variables in a Java frame."""

import contextlib
import json
import re
from collections.abc import Callable

import gdb

from .expressions import as_gdb_value, read_in_selected_frame
from .library import LibraryError
from .tracker import Tracker, Trackers

_OPTIONS = re.compile(r"(-.*? -- +|-- +)?(/\w+ *)?")
_LITERAL = r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'"
_PATH = rf"[^\W\d][\w$]*(?:\.[\w$]+|\[(?:{_LITERAL}|[^][])*\])*"
_TOKEN = re.compile(rf"{_LITERAL}|(?:[$.\d]|->|::)[\w$.]*|(?P<path>{_PATH})")
_CONSTANTS = {"null": "0", "false": "0", "true": "1"}


def _resolve(tracker: Tracker, path: str, variables: set[str], class_name: str) -> str | None:
    """As Java does: a variable, a field of `this` or of the class, or another class's."""
    first = re.split(r"[.[]", path)[0]
    if first in variables:
        return path
    for owner in ["this."] * ("this" in variables) + [f"{class_name}."]:
        with contextlib.suppress(LibraryError):
            read_in_selected_frame(tracker, owner + first)
            return owner + path
    for package in ("", class_name[: class_name.rfind(".") + 1]) if "." in path else ():
        with contextlib.suppress(LibraryError):
            read_in_selected_frame(tracker, package + path)
            return package + path
    return None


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
        self._paths = trackers.safely(self._java_paths, dict[str, str]())

    def invoke(self, argument: str, from_tty: bool) -> None:
        expression = _OPTIONS.sub("", argument, count=1)
        options, paths = argument.removesuffix(expression), self._paths(expression)
        try:
            if expression in paths and not options:
                self._print_whole(paths[expression])
                return
            if paths:
                calls = _CONSTANTS | {
                    path: f"$java({json.dumps(whole, ensure_ascii=False)})"
                    for path, whole in paths.items()
                }
                expression = _TOKEN.sub(lambda it: calls.get(it["path"], it[0]), expression)
            # gdb's own `print` is gone, but this differs only in saying nothing of a void.
            gdb.execute(f"call {options}{expression}", from_tty)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None

    def _print_whole(self, path: str) -> None:
        tracker = self._trackers.current()
        text = self._java_text(tracker, path)
        try:
            value = as_gdb_value(tracker, read_in_selected_frame(tracker, path))
            gdb.write(f"${gdb.add_history(value)} = {text}")
        except (LibraryError, ValueError):  # nothing to compute with
            gdb.write(text)

    def _java_paths(self, expression: str) -> dict[str, str]:
        """Those in the expression, each with its full form."""
        tracker, thread = self._trackers.current(), gdb.selected_thread()
        if not tracker.has_vm or not thread or thread.is_running():
            return {}
        found = tracker.find(gdb.selected_frame())
        if not found or not found[0].is_java(found[1]):
            return {}
        stack, frame = found
        variables = {each.name for each in stack.variables(frame)}
        class_name = stack.name(frame).rpartition(".")[0]
        paths = filter(None, (each["path"] for each in _TOKEN.finditer(expression)))
        resolved = {path: _resolve(tracker, path, variables, class_name) for path in paths}
        return {path: whole for path, whole in resolved.items() if whole}
