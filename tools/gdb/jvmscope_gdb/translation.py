"""Rewrites an expression that has Java's names as one that gdb can evaluate."""

import contextlib
import json
import re

import gdb

from .expressions import first_name, read_in_selected_frame
from .library import LibraryError
from .tracker import Tracker

_STRING = r"\"(?:[^\"\\]|\\.)*\""
_LITERAL = rf"{_STRING}|'(?:[^'\\]|\\.)*'"
_PATH = rf"[^\W\d][\w$]*(?:\.[\w$]+|\[(?:{_LITERAL}|[^][\"'])*\])*"
_TOKEN = re.compile(rf"{_LITERAL}|(?:[$.\d]|->|::)[\w$.]*|(?P<path>{_PATH})")
_EQUALS_CALL = re.compile(
    rf"(?P<left>{_STRING}|(?<![\w$.]){_PATH})\.equals\( *(?P<right>{_STRING}|{_PATH}) *\)"
    rf"|{_LITERAL}"
)
# Only where no neighbouring operator binds more tightly.
_COMPARISON = re.compile(
    rf"(?P<before>(?:^|[(?:,]|&&|\|\|) *)(?P<left>{_STRING}|{_PATH}) *(?P<operator>[=!]=) *"
    rf"(?P<right>{_STRING}|{_PATH})(?= *(?:$|[)?:,]|&&|\|\|))|{_LITERAL}"
)
_OPERATOR = r"[-+*/%<>=^~]|!=|(?<!&)&(?!&)|(?<!\|)\|(?!\|)"
_CONSTANTS = {"null": "0", "false": "0", "true": "1"}
_CASTS = {"char", "short", "int", "long", "float", "double", "unsigned"}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def call_with(function: str, *texts: str) -> str:
    return f"${function}({', '.join(map(_quoted, texts))})"


class Scope:
    """The names of the selected frame, if it is Java's."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._variables: set[str] = set()
        self._method = ""
        found = tracker.find(gdb.selected_frame())
        if found and found[0].is_java(found[1]):
            self._variables = {each.name for each in found[0].variables(found[1])}
            self._method = found[0].name(found[1])

    def resolve(self, path: str) -> str | None:
        """As Java does: a variable, a field of `this` or of the class, or another class's."""
        if not self._method or path in _CONSTANTS or not re.fullmatch(_PATH, path):
            return None
        first, class_name = first_name(path), self._method.rpartition(".")[0]
        if first in self._variables:
            return path
        for owner in ["this."] * ("this" in self._variables) + [f"{class_name}."]:
            with contextlib.suppress(LibraryError):
                read_in_selected_frame(self._tracker, owner + first)
                return owner + path
        for package in ("", class_name[: class_name.rfind(".") + 1]) if "." in path else ():
            with contextlib.suppress(LibraryError):
                read_in_selected_frame(self._tracker, package + path)
                return package + path
        return None

    def translate(self, expression: str, only_java: bool = False) -> str:
        """A name that Java lacks is left to C, unless `only_java`."""
        if not self._method and only_java:
            raise gdb.GdbError("The Java frame cannot be read.")
        if not self._method:
            return expression
        text = _COMPARISON.sub(self._comparison, _EQUALS_CALL.sub(self._equals_call, expression))
        return _TOKEN.sub(lambda token: self._name(token, only_java), text)

    def _equality(self, match: re.Match[str]) -> str | None:
        """gdb would compare a String's characters by address, and take a boxed 0 for null."""
        operands = match["left"], match["right"]
        paths = {each: self.resolve(each) for each in operands if each[0] != '"' and each != "null"}
        if not paths or not all(paths.values()):
            return None
        return call_with("_java_equals", *(paths.get(each) or each for each in operands))

    def _equals_call(self, match: re.Match[str]) -> str:
        has_string = match["left"] and '"' in (match["left"][0], match["right"][0])
        return (has_string and self._equality(match)) or match[0]

    def _comparison(self, match: re.Match[str]) -> str:
        call = match["left"] and self._equality(match)
        return match["before"] + "!" * (match["operator"] == "!=") + call if call else match[0]

    def _name(self, token: re.Match[str], only_java: bool) -> str:
        path = token["path"]
        if not path or path in _CONSTANTS or path in _CASTS:
            return _CONSTANTS.get(path, token[0])
        whole = self.resolve(path)
        before, after = token.string[: token.start()], token.string[token.end() :].lstrip()
        if after.startswith("(") and (whole or only_java):
            raise gdb.GdbError(f"Cannot call {path}(): Java's methods are not run; name a field.")
        if whole:
            computes = re.search(rf"(?:{_OPERATOR}) *$", before) or re.match(_OPERATOR, after)
            return call_with("_java_number" if computes else "java", whole)
        if only_java:
            remedy = "a local needs `javac -g`"
            raise gdb.GdbError(f'No variable or field "{path}" in {self._method}; {remedy}.')
        return path
