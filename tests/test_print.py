import re

import pytest

from support.damage import overwrite
from support.jdks import DEBIAN
from support.params import jdk_params
from support.product import NO_ANSWER, PARTIAL, USAGE, frame_named

VALUES = {
    "Statics.primitives.z": ("boolean", "true"),
    "Statics.primitives.c": ("char", r"'\''"),
    "Statics.planet": ("Statics$Planet$1", "MARS"),
    "Statics.unit.name": ("java.lang.String", '"SECONDS"'),
    "Statics.nothing": ("java.lang.Object", "null"),
    "Statics.latin": ("java.lang.String", r'"café \"\\"'),
    "Statics.wide": ("java.lang.String", r'"日😀 \ud800 \u0000\u001b\u007f\u009b\u202e"'),
    "Statics.grid[0][1]": ("int", "2"),
    "Statics.grid[1].length": ("int", "0"),
    "Statics.grid[2]": ("[I", "null"),
    "Statics.huge[2999999]": ("byte", "42"),
    "Statics.ring.next.next.next.label": ("java.lang.String", '"b"'),
    "Statics.ring.shadowed": ("int", "2"),
    "Statics.Node.inherited": ("int", "11"),
    "Statics.Node.Deeper.found": ("short", "-8"),
    "Statics$Node$Deeper.found": ("short", "-8"),
    "java.lang.Integer.MAX_VALUE": ("int", "2147483647"),
}


@pytest.fixture(scope="module", params=jdk_params())
def any_jvm(request, module_launch):
    return module_launch(request.param, "Statics").pid


@pytest.fixture(scope="module")
def core(module_launch):
    return module_launch(DEBIAN, "Statics").core()


def members(value):
    return [(member.get("name"), member["value"]) for member in value["fields"]]


def field(value, name):
    return next(member for member in value["fields"] if member["name"] == name)


def test_paths(jvmscope, any_jvm):
    printed = {path: jvmscope.json("print", any_jvm, path) for path in VALUES}
    assert {path: (it["type"], it["value"]) for path, it in printed.items()} == VALUES


def test_fields_and_boxes(jvmscope, any_jvm):
    assert members(jvmscope.json("print", any_jvm, "Statics.primitives")) == [
        *[("z", "true"), ("b", "-128"), ("c", r"'\''"), ("s", "-32768")],
        *[("i", "-2147483648"), ("j", "9223372036854775807"), ("f", "-0.0"), ("d", "NaN")],
    ]
    boxes = jvmscope.json("print", any_jvm, "Statics.boxes")["elements"]
    expected = ["true", "-1", r"'\n'", "300", "70000", "-5", "1.0E10", "0.001"]
    assert [box["value"] for box in boxes] == expected

    node = jvmscope.json("print", any_jvm, "Statics.ring")
    assert node["value"] == f"Statics$Node@{node['address']}"
    superclass_first = [("shadowed", "1"), ("wide", str(-(2**63))), ("shadowed", "2")]
    assert members(node)[:4] == [*superclass_first, ("label", '"a"')]
    assert jvmscope.json("print", any_jvm, "Statics.type")["detail"] == "class Statics$Node"


def test_addresses_as_they_are_printed(jvmscope, any_jvm):
    node = jvmscope.json("print", any_jvm, "Statics.ring")
    for root in node["address"], node["value"]:
        assert jvmscope.json("print", any_jvm, f"{root}.next.label")["value"] == '"b"'


def test_locals(jvmscope, launch, jdk):
    pid = launch(jdk, "Statics", mode="baseline" if jdk.is_hotspot else "interpreted").pid
    index = frame_named(jvmscope.thread(pid, "worker"), "Statics.work")["index"]
    frame = ("--thread", "worker", "--frame", index)
    assert jvmscope.json("print", pid, "node.next.label", *frame)["value"] == '"b"'
    assert jvmscope.json("print", pid, "numbers[2]", *frame)["value"] == "6"
    assert jvmscope.json("print", pid, "Statics.planet", *frame)["value"] == "MARS"
    assert "node, numbers" in jvmscope.run("print", pid, "nod", *frame, expect=NO_ANSWER).stderr


def test_depth_and_cycles(jvmscope, core):
    assert "fields" not in jvmscope.json("print", core, "Statics.ring", "--depth", 0)
    assert "fields" not in field(jvmscope.json("print", core, "Statics.ring"), "next")
    ring = jvmscope.json("print", core, "Statics.ring", "--depth", 1000)
    again = field(field(ring, "next"), "next")
    assert (again["address"], again["cycle"], "fields" in again) == (ring["address"], True, False)

    first, second = jvmscope.json("print", core, "Statics.twice", "--depth", 2)["elements"]
    assert field(first, "label")["value"] == '"shared"'
    assert second["repeated"] and "cycle" not in second


def test_big_things_are_bounded_and_marked(jvmscope, core):
    huge = jvmscope.json("print", core, "Statics.huge")
    assert (huge["length"], len(huge["elements"]), huge["truncated"]) == (3_000_000, 100, True)
    assert "... 2999997 more" in jvmscope.run("print", core, "Statics.huge", "--limit", 3).stdout

    (text,) = jvmscope.json("print", core, "Statics.lengthy")["elements"]
    assert (text["value"], text["length"], text["truncated"]) == (f'"{"x" * 4096}"...', 5000, True)
    assert jvmscope.json("print", core, "Statics.lengthy[0]")["value"] == f'"{"x" * 5000}"'

    chain = jvmscope.run("print", core, "Statics.chain", "--depth", 10**6).stdout
    assert (chain.count('"link"'), chain.count("... more fields")) == (200, 1)
    tangle = jvmscope.run("print", core, "Statics.tangle", "--depth", 5).stdout
    assert "(cycle)" in tangle and tangle.count("\n") < 210_000


def test_text(jvmscope, core):
    text = jvmscope.run("print", core, "Statics.grid", "--depth", 2).stdout
    assert re.sub("0x[0-9a-f]+", "0x", text).splitlines() == [
        "[[I@0x (length 3)",
        "  [0] = [I@0x (length 2)",
        "    [0] = 1",
        "    [1] = 2",
        "  [1] = [I@0x (length 0)",
        "  [2] = null",
    ]


@pytest.mark.parametrize(
    "path, code, message",
    [
        ("Absent.field", NO_ANSWER, "no loaded class"),
        ("Statics", NO_ANSWER, "add one of its static fields: primitives, boxes"),
        ("Statics.rin", NO_ANSWER, "no static field 'rin'"),
        ("Statics.Node.label", NO_ANSWER, "no static field 'label'"),
        (
            "Statics.ring.nxt",
            NO_ANSWER,
            "no field 'nxt' (did you mean 'next'?); its fields are: shadowed, wide",
        ),
        ("Statics.nothing.field", NO_ANSWER, "Statics.nothing is null"),
        ("Statics.grid[3]", NO_ANSWER, "Statics.grid has length 3"),
        ("Statics.grid[-1]", NO_ANSWER, "out of bounds"),
        ("Statics.grid[4294967296]", NO_ANSWER, "out of bounds"),
        ("Statics.grid.size", NO_ANSWER, "is an array"),
        ("Statics.ring[0]", NO_ANSWER, "not an array"),
        ("Statics.ring.wide.x", NO_ANSWER, "is a primitive"),
        ("0x10", NO_ANSWER, "no Java object starts at 0x10"),
        ("0x11112222333344445555", USAGE, "64 bits"),
        ("Statics.grid[x]", USAGE, "malformed at character 13"),
        ("Statics..ring", USAGE, "malformed"),
        ("", USAGE, "malformed"),
    ],
)
def test_bad_paths(jvmscope, core, path, code, message):
    result = jvmscope.run("print", core, path, expect=code)
    assert message in result.stderr
    assert result.stdout == ""


def test_object_that_the_core_has_lost_is_unreadable(jvmscope, launch):
    core = launch(DEBIAN, "Statics").core()
    address = int(jvmscope.json("print", core, "Statics.twice[0]")["address"], 16)
    overwrite(core, address, b"\xee" * 16)
    elements = jvmscope.json("print", core, "Statics.twice", expect=PARTIAL)["elements"]
    assert [(it["status"], "value" in it) for it in elements] == [("unreadable", False)] * 2
    beyond = jvmscope.json("print", core, "Statics.twice[0].label", expect=PARTIAL)
    assert beyond["detail"] == "Statics.twice[0] is unreadable"


@pytest.mark.jdks(since=19)
def test_floats_and_doubles_have_javas_digits(jvmscope, launch, jdk, full):
    count = 150_000 if full else 14_000
    jvm = launch(jdk, "Decimals", jdk.version, count)
    for name in "floats", "doubles":
        lines = jvmscope.run("print", jvm.pid, f"Decimals.{name}", "--limit", count).stdout
        printed = [line.partition(" = ")[2] for line in lines.splitlines()[1:]]
        truth = jvm.facts[name].strip("[]").split(", ")
        assert [pair for pair in zip(printed, truth, strict=True) if pair[0] != pair[1]] == []
