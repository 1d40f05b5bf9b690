"""Holds answers to docs/schema.json, and more strictly than it holds later releases."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import fastjsonschema

from support.paths import ROOT

PATH = ROOT / "docs/schema.json"
_LONG_LIST = 50
_NO_DIGITS = str.maketrans("", "", "0123456789abcdef")


def _close(schema: dict[str, Any]) -> None:
    """Forbids the keys and values that are not listed."""
    if "examples" in schema:
        schema["enum"] = schema["examples"]
    if "properties" in schema:
        schema["additionalProperties"] = False
        for member in schema["properties"].values():
            _close(member)


@cache
def _validator(command: str) -> Callable[[Any], object] | None:
    definitions = json.loads(PATH.read_text())["definitions"]
    for definition in definitions.values():
        _close(definition)
    answer = definitions.get(f"{command}_answer")
    return fastjsonschema.compile({**answer, "definitions": definitions}) if answer else None


def _thinned(part: Any, levels: int = 4) -> Any:
    """Of the members of a long list that differ only in digits, one stands for all."""
    if levels and isinstance(part, dict):
        return {key: _thinned(it, levels - 1) for key, it in part.items()}
    if levels and isinstance(part, list):
        if len(part) > _LONG_LIST:
            part = {repr(it).translate(_NO_DIGITS): it for it in part}.values()
        return [_thinned(it, levels - 1) for it in part]
    return part


def checked(command: str, text: str | bytes) -> dict[str, Any]:
    """Parses an answer, which must have only documented keys and values."""
    answer: dict[str, Any] = json.loads(text)
    validate = _validator(command)
    assert validate, f"{PATH.name} has no {command}_answer"
    try:
        validate(_thinned(answer))
    except fastjsonschema.JsonSchemaValueException as fault:
        raise AssertionError(
            f"{command} departs from {PATH.name}: {fault.message}: {fault.value!r:.500}"
        ) from None
    return answer


def check_run(arguments: Sequence[object], exit_code: int, output: str | bytes) -> None:
    """Checks what a command line wrote, if that is an answer in JSON."""
    words = [str(it) for it in arguments]
    if "--json" not in words or words[0] in ("run", "gdb", "dap") or "--help" in words:
        return
    if exit_code in (0, 3) or (exit_code == 1 and output and words[0] in ("doctor", "sweep")):
        checked(words[0], output)
