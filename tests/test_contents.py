"""Collections, exceptions and other library objects, against what Java says of them."""

import re

import pytest

from support import damage
from support.dap import Client
from support.findings import target_of
from support.jdks import DEBIAN
from support.product import NO_ANSWER, PARTIAL, WHOLE

# Their iterators start elsewhere, or go the other way.
UNORDERED = ("Hashtable", "Properties", "WeakHashMap", "$Set12", "$SetN", "$MapN")


@pytest.fixture(scope="module")
def shelf(module_launch):
    return module_launch(DEBIAN, "Shelved", 1)


def listed(value):
    if "items" in value:
        return [it["value"] for it in value["items"]]
    return [f"{it['key']['value']}={it['value']['value']}" for it in value["entries"]]


def trace_of(value):
    lines = [f"{it['class']}.{it['method']}:{it['line']}" for it in value["trace"]]
    return lines + (trace_of(value["cause"]) if "cause" in value else [])


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.full) for n in (2, 3))])
def test_they_read_back_as_java_lists_them(jvmscope, launch, jdk, seed):
    jvm = launch(jdk, "Shelved", seed)
    answer = jvmscope.json("print", jvm.pid, "Shelved.collections", "--depth=2", "--limit=999")
    assert len(answer["elements"]) >= 40
    for number, value in enumerate(answer["elements"]):
        order = sorted if value["class"].endswith(UNORDERED) else list
        expected = jvm.facts[f"collection {number}"].splitlines()
        if not value.get("repeated"):
            assert order(listed(value)) == order(expected), value["class"]
            assert value["size"] == len(expected) and "changing" not in value, value["class"]
        assert value.get("summary", f"size {len(expected)}") == f"size {len(expected)}"
    things = jvmscope.json("print", jvm.pid, "Shelved.things", "--limit=999")["elements"]
    assert len(things) > 300
    for number, value in enumerate(things):
        assert value.get("summary") == jvm.facts[f"thing {number}"], value["class"]
    for name in "fresh", "asked", "compiled":
        value = jvmscope.json("print", jvm.pid, f"Shelved.{name}")
        assert trace_of(value) == jvm.facts[name].splitlines(), name
        assert value["cause"]["summary"] == r'"For input string: \"x\""'
    trace = jvmscope.json("print", jvm.pid, "Shelved.fromNative")["trace"]
    assert (trace[0]["method"], trace[-1]["method"]) == (jvm.facts["thrower"], "main")
    assert jvmscope.json("print", jvm.pid, "Shelved.cleared")["trace"] == []
    cause = jvmscope.json("print", jvm.pid, "Shelved.wrapper")["cause"]
    fields = {it["name"]: it for it in cause["fields"]}
    assert fields["file"]["value"] == '"/no/such"'
    assert fields["suppressedExceptions"]["summary"] == "size 1"


def test_lookup(jvmscope, shelf):
    keys = {
        r'"a \"b\" @c]"': "String",
        "42": "Integer",
        "-3": "Long",
        '"x"': "Character",
        '"MAY"': "Month",
    }
    for key, name in keys.items():
        assert (
            jvmscope.json("print", shelf.pid, f"Shelved.lookup[{key}][1]")["value"] == f'"{name}"'
        )
    for expression, words in {
        'lookup["42"]': 'no key "42" among its 5',
        "lookup[42][2]": "no index 2 among its 2",
        'loop["x"]': "is no map",
        'things["x"]': "is no map",
        "view[0]": "layout is not known",
    }.items():
        assert (
            words
            in jvmscope.run("print", shelf.pid, f"Shelved.{expression}", expect=NO_ANSWER).stderr
        )


def test_text(jvmscope, shelf):
    def printed(*arguments):
        text = jvmscope.run("print", shelf.pid, *arguments).stdout
        return [" ".join(re.sub(r"@0x\w+", "", line).split()) for line in text.splitlines()]

    assert printed("Shelved.lookup[42]", "--limit=1") == [
        "java.util.LinkedList (size 2)",
        '[0] = "for"',
        "... 1 more",
    ]
    assert "[42] = java.util.LinkedList (size 2)" in printed("Shelved.lookup")
    assert "size = 5" in printed("Shelved.lookup", "--raw")
    assert printed("Shelved.tagged") == ["Shelved$Tagged (size 1)", "size = -7", '[0] = "only"']
    assert (
        '[0] = "only"' in jvmscope.run("objects", shelf.pid, "Shelved$Tagged", "--depth=1").stdout
    )
    assert printed("Shelved.loop", "--depth=9")[1:] == [
        "[0] = java.util.ArrayList (size 1) (cycle)"
    ]
    assert printed("Shelved.layered")[1:] == ["defaults = java.util.Properties (size 0)"]
    assert printed("Shelved.torn")[0].endswith("(caught in mid-change)")
    thrown = printed("Shelved.asked")
    assert re.fullmatch(r"at Shelved.thrownAt\(Shelved.java:\d+\)", thrown[1])
    assert any(line.startswith("cause = java.lang.NumberFormatException") for line in thrown)


def test_the_fields_in_json_are_those_of_raw(jvmscope, shelf):
    def fields_only(value):
        kept = {key: it for key, it in value.items() if key not in ("entries", "items", "size")}
        return kept | {
            key: list(map(fields_only, kept[key])) for key in ("fields", "elements") if key in kept
        }

    arguments = ("print", shelf.pid, "Shelved.lookup", "--depth=6")
    both = jvmscope.json(*arguments)
    assert len(both["entries"]) == 5 and fields_only(both) == jvmscope.json(*arguments, "--raw")


def test_a_capture_shows_no_part_as_the_whole(jvmscope, shelf):
    capture = target_of(jvmscope, shelf, "capture")
    value = jvmscope.json("print", capture, "Shelved.lookup", expect=(WHOLE, PARTIAL))
    assert "entries" not in value or listed(value) == listed(
        jvmscope.json("print", shelf.pid, "Shelved.lookup")
    )


def test_what_is_damaged_is_not_taken_for_absent(jvmscope, launch):
    core = launch(DEBIAN, "Shelved", 1).core()
    table = jvmscope.json("print", core, "Shelved.single.table", "--depth=2")
    (node,) = [it for it in table["elements"] if "address" in it]
    (key,) = [it for it in node["fields"] if it["name"] == "key"]
    for victim in key, node:
        damage.overwrite(core, int(victim["address"], 16), b"\xff" * 12)
        value = jvmscope.json("print", core, 'Shelved.single["the key"]', expect=PARTIAL)
        assert value["status"] == "unreadable"
    assert "entries" not in jvmscope.json("print", core, "Shelved.single")


def test_in_the_editor(jvmscope, shelf):
    client = Client(jvmscope)
    client.start("attach", pid=shelf.pid)
    rows = client.variables(client.ask("evaluate", expression="Shelved.lookup"))
    item = client.variables(rows["42"])["[1]"]
    assert (item["value"], item["evaluateName"]) == ('"Integer"', "Shelved.lookup[42][1]")
    assert client.variables(rows["(fields)"])["size"]["value"] == "5"
    thrown = client.variables(client.ask("evaluate", expression="Shelved.fresh"))
    assert thrown["at #0"]["value"].startswith("Shelved.thrownAt(") and "cause" in thrown
    assert client.close() == 0
