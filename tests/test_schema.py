"""docs/schema.json itself. Every other test's answers are checked against it as they come."""

import json
import re

import fastjsonschema
import pytest

from support import schema

PUBLISHED = json.loads(schema.PATH.read_text())


def stack_with(**odd):
    """A long stack, one of whose frames is odd."""
    frames = [{"index": n, "kind": "native", "pc": hex(n)} for n in range(500)]
    frames[250] |= odd
    return {"schema": 1, "warnings": [], "threads": [{"frames": frames}]}


@pytest.mark.parametrize(
    "odd, complaint",
    [
        ({"colour": "red"}, "colour"),
        ({"locals": [{"fields": [{"colour": "red"}]}]}, "colour"),
        ({"index": "250"}, "index must be integer"),
        ({"pc": "250"}, "pc must match"),
        ({"kind": "imagined"}, "kind must be one of"),
        ({"osr": False}, "osr must be"),
    ],
)
def test_what_is_not_documented_fails(odd, complaint):
    schema.checked("stack", json.dumps(stack_with()))
    with pytest.raises(AssertionError, match=complaint):
        schema.check_run(["stack", "core", "--json"], 0, json.dumps(stack_with(**odd)))


def test_published_schema_lets_later_releases_add_keys_and_values():
    definitions = json.loads(schema.PATH.read_text())["definitions"]
    validate = fastjsonschema.compile({**definitions["stack_answer"], "definitions": definitions})
    validate(stack_with(colour="red", kind="imagined"))
    with pytest.raises(fastjsonschema.JsonSchemaValueException):
        validate(stack_with(index="250"))


def test_every_command_and_key_is_described(jvmscope):
    commands = set(re.findall(r"(?m)^  ([a-z]+) ", jvmscope.run("--help").stdout))
    answers = {f"#/definitions/{it}_answer" for it in commands - {"run", "gdb", "dap"}}
    assert {it["$ref"] for it in PUBLISHED["anyOf"]} == answers
    for name, definition in PUBLISHED["definitions"].items():
        assert all(it.get("description") for it in definition["properties"].values()), name
