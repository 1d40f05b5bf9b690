"""Variable tables that contradict their method. The truth is in Misnamed.java and wide.clj."""

import shutil
from pathlib import Path

import pytest

from support import programs
from support.class_files import ClassFile
from support.dap import Client
from support.gdb import Gdb, backtrace, select_thread, target_arguments
from support.jdks import DEBIAN
from support.params import jdk_params
from support.paths import PROGRAMS
from support.product import frame_named, locals_of, thread_named

CLOJURE = Path("/usr/share/java/clojure.jar")
OBJECT = "Ljava/lang/Object;"


def in_slots(*slots):
    return lambda table: [
        row._replace(slot=slot) for row, slot in zip(table.values(), slots, strict=True)
    ]


def changed(which, **change):
    """Each change is a function of the table, or a value."""

    def edit(table):
        values = {key: new(table) if callable(new) else new for key, new in change.items()}
        return list((table | {which: table[which]._replace(**values)}).values())

    return edit


def end(row):
    return row.start + row.length


FIRST_CALL = 7  # the size of `Harness.keep();`
# How each method's table is spoilt, and all that may then be shown. None is no value.
CASES = {
    "counted": (in_slots(0, 1, 2), {"n": "1", "d": "3.5", "s": '"hello"'}),
    "countedAlike": (in_slots(0, 1, 2), {"n": "1", "s": '"s"', "t": '"t"'}),
    "withoutThis": (
        lambda table: [table["first"]._replace(slot=0), table["second"]._replace(slot=1)],
        {"this": "Misnamed@", "arg0": '"first"', "arg1": '"second"'},
    ),
    "withThis": (
        lambda table: [
            table["third"]._replace(name="this", descriptor="LMisnamed;", slot=0),
            table["first"]._replace(slot=1),
            table["second"]._replace(slot=2),
        ],
        {"arg0": '"first"', "arg1": '"second"', "arg2": '"third"'},
    ),
    "swapped": (in_slots(1, 0, 2), {"arg0": '"text"', "arg1": "7", "local2": "8"}),
    "retyped": (
        changed("text", descriptor="Ljava/lang/String;"),
        {"number": "7", "flag": "true", "text": '"text"'},
    ),
    "rivals": (in_slots(0, 0), {"arg0": "7", "arg1": "8"}),
    "late": (
        changed("number", start=FIRST_CALL, length=lambda t: end(t["number"]) - FIRST_CALL),
        {"number": "7"},
    ),
    "ended": (changed("number", length=FIRST_CALL), {"number": "7"}),
    "early": (
        changed(
            "next", start=lambda t: end(t["old"]), length=lambda t: end(t["next"]) - end(t["old"])
        ),
        {"seed": "7"},
    ),
    "overlong": (
        changed("old", length=lambda t: end(t["next"]) - t["old"].start),
        {"seed": "7", "next": "9"},
    ),
    "miscounted": (
        in_slots(0, 1, 2, 3),
        {"arg0": "7", "local1": "8", "local3": "9", "local4": "10"},
    ),
    "mistyped": (changed("number", descriptor=OBJECT), {"seed": "7", "number": None}),
    "hiding": (changed("inner", name="x"), {"x@0": "7", "x": "8"}),
}


@pytest.fixture(scope="module")
def class_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("misnamed") / "classes"
    shutil.copytree(programs.classes("Misnamed"), directory)
    class_file = ClassFile(directory / "Misnamed.class")
    for method, (spoil, _) in CASES.items():
        class_file.set_variables(method, spoil(class_file.variables(method)))
    class_file.save()
    return directory


def shown(frame):
    values = {name: local.get("value") for name, local in locals_of(frame).items()}
    assert len(values) == len(frame["locals"])
    return {name: "Misnamed@" if name == "this" and text else text for name, text in values.items()}


@pytest.mark.jdks("17", "openj9")
def test_no_name_has_anothers_value(jvmscope, launch, jdk, mode, class_path):
    jvm = launch(jdk, "Misnamed", mode=mode, class_path=class_path)
    for source in "live", "core":
        stacks = jvmscope.json("stack", jvm.target(source), "--locals")
        for method, (_, right) in CASES.items():
            values = shown(frame_named(thread_named(stacks, method), f"Misnamed.{method}"))
            if mode == "interpreted" and jdk.is_hotspot:
                assert values == right, method
            assert values.keys() == right.keys(), method
            assert all(text in (None, right[name]) for name, text in values.items()), method


@pytest.fixture(scope="module", params=jdk_params("17", "openj9"))
def clojure(request, module_launch):
    if not CLOJURE.exists():
        pytest.skip("no Clojure: apt-get install libclojure-java")
    class_path = f"{CLOJURE}:{programs.classes('Sleeper')}"
    source = PROGRAMS / "wide.clj"
    return module_launch(request.param, "clojure.main", source, class_path=class_path)


def test_clojure(jvmscope, clojure):
    frame = frame_named(jvmscope.thread(clojure.pid, "worker"), "wide$work.invokeStatic")
    # Clojure clears a reference at its last use.
    assert shown(frame) == {"n": "1", "s@2": "null", "d": "3.5", "t": '"there"', "s": '"hello!"'}

    chosen = "--thread", "worker", "--frame", frame["index"]
    for name, value in ("s", '"hello!"'), ("s@2", "null"), ("t", '"there"'):
        assert jvmscope.run("print", clojure.pid, name, *chosen).stdout.strip().endswith(value)
    assert 't = "there"' in jvmscope.run("frame", clojure.pid, *chosen).stdout
    listing = jvmscope.run("disasm", clojure.pid, "wide$work.invokeStatic", "--bytecode").stdout
    assert any("dload_3" in line and line.endswith(" d") for line in listing.splitlines())


def test_gdb(jvmscope, launch, class_path):
    jvm = launch(DEBIAN, "Misnamed", mode="interpreted", class_path=class_path)
    tid = jvmscope.thread(jvm.pid, "counted")["tid"]
    _, text = Gdb(jvmscope).batch(target_arguments(jvm, "live"), select_thread(tid), "bt")
    (frame,) = (frame for frame in backtrace(text) if frame.name == "Misnamed.counted")
    assert frame.arguments == 'n=1, d=3.5, s="hello"'


def test_dap(jvmscope, clojure):
    client = Client(jvmscope)
    try:
        client.start("attach", pid=clojure.pid)
        frame = client.frame("worker", "wide$work.invokeStatic")
        variables = client.scope(frame, "Locals")
        assert (variables["s"]["value"], variables["d"]["value"]) == ('"hello!"', "3.5")
        for variable in variables.values():
            answer = client.ask(
                "evaluate", expression=variable["evaluateName"], frameId=frame["id"]
            )
            assert answer["result"] == variable["value"]
    finally:
        client.close()
