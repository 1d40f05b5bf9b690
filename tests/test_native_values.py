"""C variables and JNI values. The truth is in natives.c."""

import random
import re
import struct

import pytest

from support import programs
from support.dap import Client
from support.findings import target_of
from support.gdb import select_thread, target_arguments
from support.jdks import DEBIAN
from support.params import collector_params
from support.paths import PROGRAMS
from support.product import NO_ANSWER, PARTIAL, WHOLE, frame_named, locals_of, thread_named

LINES = (PROGRAMS / "natives.c").read_text().splitlines()
FIRST = 'id = 1, flag = 1, delta = -3, tag = "first", weight = 2.5, bits = 1075838976, next = 0x'
PLAIN = {
    "calls": "9",
    "colour": "BLUE",
    "letter": "120 'x'",
    "yes": "true",
    "wide": "-1.25",
    "grid": "{{1, 2, 3}, {4, 5, -6}}",
    "nothing": "NULL",
    "wild": "0x10",
}
LABEL = r'"a \"label\""'


def line_of(comment):
    return next(number for number, line in enumerate(LINES, 1) if comment in line)


def start(launch, jdk, build=("-O0", "-g"), flags=()):
    library = programs.jni_library("natives", build, jdk.cpu.compiler)
    return launch(jdk, "Natives", flags=[f"-Djava.library.path={library.parent}", *flags])


def holder(jvmscope, target):
    return jvmscope.thread(target, "holder", native_values=True)


def assert_jni_values(values):
    def detail(name):
        return values[name]["detail"]

    assert detail("env") == "this thread's"
    assert values["self"]["value"].startswith("Natives@0x")
    assert values["label"]["value"] == values["global"]["value"] == LABEL
    assert values["local"]["value"] == '"made here"'
    assert values["weak"]["value"] == values["numbers"]["value"]
    for name, kind in {
        "self": "local",
        "local": "local",
        "global": "global",
        "weak": "weak",
    }.items():
        assert detail(name).startswith(f"{kind} reference 0x"), name
    assert detail("class").startswith("class Natives, local reference")
    assert detail("gone") == "deleted global reference"
    assert detail("dropped") == "deleted local reference"
    assert detail("method") == "Natives.twice(int)"
    assert detail("field").endswith("Natives.count")
    assert detail("shared") == "static Natives.total"


def test_values_of_each_kind(jvmscope, launch, jdk):
    jvm = start(launch, jdk)
    for kind in "live", "capture", "core":
        thread = holder(jvmscope, target_of(jvmscope, jvm, kind))
        values = locals_of(frame_named(thread, "Java_Natives_hold"))
        assert {name: values[name]["value"] for name in PLAIN} == PLAIN, kind
        assert values["first"]["value"].startswith("{" + FIRST)
        assert values["text"]["value"].endswith(r' "tab\t\"and\" \u001b[0m"')
        assert values["function"]["detail"] == "Java_Natives_inner"
        assert values["wild"]["detail"] == "not mapped"
        assert (values["label"]["type"], values["grid"]["type"]) == ("jstring", "short int[2][3]")
        assert [name for name, it in values.items() if it.get("parameter")] == [
            *("env", "self", "label", "numbers")
        ]
        assert "later" not in values
        assert_jni_values(values)
        stale = {name for name, it in values.items() if it["status"] != "live"}
        # A live JVM runs again before C's variables are known, and these are outside the frame.
        assert "calls" in stale and "grid" not in stale if kind == "live" else not stale
        expected = "java.lang.IllegalStateException: not seen"
        assert thread["pending_exception"]["description"] == expected


@pytest.mark.full
@pytest.mark.parametrize("jdk, flags", collector_params())
@pytest.mark.parametrize("checks", [[], ["-Xcheck:jni"]], ids=["plain", "checked"])
def test_references_under_each_collector(jvmscope, launch, jdk, flags, checks):
    thread = holder(jvmscope, start(launch, jdk, flags=[*flags, *checks]).pid)
    assert_jni_values(locals_of(frame_named(thread, "Java_Natives_hold")))


def test_inlined_functions(jvmscope, launch):
    jvm = start(launch, DEBIAN, ("-O2", "-g"))
    for kind in "live", "capture", "redacted", "core":
        target = target_of(jvmscope, jvm, kind)
        thread = thread_named(jvmscope.json("stack", target), "holder")
        frame = frame_named(thread, "Java_Natives_inner")
        (inlined,) = frame["inlined"]
        assert frame["line"] == line_of("the calling line") and "locals" not in frame
        assert (inlined["function"], inlined["line"]) == ("sleep_for_ever", line_of("inlined line"))
        assert [it["index"] for it in thread["frames"]] == list(range(len(thread["frames"])))
    (inlined,) = frame_named(holder(jvmscope, target), "Java_Natives_inner")["inlined"]
    assert locals_of(inlined)["depth"]["value"] == "7"
    text = jvmscope.run("stack", target, "--thread", "holder", "--locals").stdout
    assert re.search(r"inlined C +sleep_for_ever +natives.c:\d+\n +depth = 7\n +#\d+ ", text)
    assert "\n  pending exception: java.lang.IllegalStateException: not seen\n" in text


def test_a_library_without_debug_information_says_so(jvmscope, launch):
    jvm = start(launch, DEBIAN, ("-O1",))
    for kind in "live", "capture":
        frame = frame_named(holder(jvmscope, target_of(jvmscope, jvm, kind)), "Java_Natives_hold")
        assert frame["no_locals_because"] == "no debug information" and "locals" not in frame


def test_a_redacted_capture_has_no_variables(jvmscope, launch):
    capture = target_of(jvmscope, start(launch, DEBIAN), "redacted")
    thread = jvmscope.thread(capture, "holder", native_values=True, expect=PARTIAL)
    assert "left out" in frame_named(thread, "Java_Natives_hold")["no_locals_because"]
    assert "pending_exception" not in thread and b"not seen" not in capture.read_bytes()


def test_damaged_descriptions_in_a_capture(jvmscope, launch, full):
    capture = target_of(jvmscope, start(launch, DEBIAN), "capture")
    index = frame_named(holder(jvmscope, capture), "Java_Natives_hold")["index"]
    whole = capture.read_bytes()
    note = whole.rindex(
        struct.pack("<I", 0x4A53000B) + b"JVMSCOPE", 0, whole.rindex(b"\0dropped\0")
    )
    start_of_rows = note + 4 + 12 + 24  # past the type, the owner and the table's start
    (words,) = struct.unpack_from("<Q", whole, start_of_rows - 8)
    choose, answers = random.Random(1), set()
    with capture.open("r+b", buffering=0) as file:
        for _ in range(400 if full else 15):
            rows = bytearray(whole[start_of_rows : start_of_rows + 8 * words])
            for at in choose.sample(range(words), 6):
                (old,) = struct.unpack_from("<Q", rows, 8 * at)
                new = (
                    choose.choice([old ^ 1, choose.randrange(256), 2**64 - 1, 2**63]) if old else 0
                )
                struct.pack_into("<Q", rows, 8 * at, new)
            file.seek(start_of_rows)
            file.write(rows)
            where = (capture, "--thread", "holder", "--frame", index)
            answers.add(jvmscope.run("frame", *where, expect=(WHOLE, PARTIAL)).stdout)
            jvmscope.run("print", *where, "first", "--depth=4", expect=(WHOLE, NO_ANSWER, PARTIAL))
    assert len(answers) > 1


PRINTED = {
    "first.next->tag": '"last"',
    "last->delta": "15",
    "last[0].weight": "-1.0",
    "grid[1][2]": "-6",
    "*text": "116 't'",
    "calls": "9",
    "self.count": "41",
    "numbers[2]": "6",
    "global": LABEL,
    "Natives.total": "3",
}
REFUSED = {
    "first.nope": "it has: id, flag",
    "grid[2]": "out of bounds",
    "letter.x": "no members",
    "*letter": "no pointer",
    "gone.count": "deleted global reference",
    "absent": "locals are: env, self",
}


@pytest.mark.parametrize("kind", ["live", "capture", "core"])
def test_print_and_frame(jvmscope, launch, kind):
    target = target_of(jvmscope, start(launch, DEBIAN), kind)
    index = frame_named(holder(jvmscope, target), "Java_Natives_hold")["index"]
    where = (target, "--thread", "holder", "--frame", index)
    for expression, text in PRINTED.items():
        answer = jvmscope.json("print", *where, expression)
        assert (answer["value"], answer["status"]) == (text, "live"), expression
    for expression, words in REFUSED.items():
        assert words in jvmscope.run("print", *where, expression, expect=NO_ANSWER).stderr
    assert "not mapped" in jvmscope.json("print", *where, "*wild", expect=PARTIAL)["detail"]
    fields = {
        it["name"]: it for it in jvmscope.json("print", *where, "first", "--depth=2")["fields"]
    }
    assert [it["value"] for it in fields["next"]["fields"][:3]] == ["2", "0", "15"]
    values = locals_of(jvmscope.json("frame", *where, native_values=True)["frame"])
    assert {it["status"] for it in values.values()} == {"live"}


def test_whatis_and_counts(jvmscope, launch, jdk):
    jvm = start(launch, jdk)
    values = locals_of(frame_named(holder(jvmscope, jvm.pid), "Java_Natives_hold"))

    def word(name):
        return re.search(
            r"0x\w+$", f"{values[name]['value']} {values[name]['detail']}"
        ) or re.match(r"0x\w+", values[name]["value"])

    for name, words in {
        "global": f"JNI global reference to object java.lang.String@.* = {re.escape(LABEL)}",
        "weak": r"JNI weak reference to object \[I@",
        "local": 'JNI .*reference.* = "made here"',
        "label": f"JNI .*reference.* = {re.escape(LABEL)}",
        "gone": "JNI deleted global reference",
        "method": r"jmethodID of Natives.twice\(int\)",
        "shared": "jfieldID of static Natives.total",
        "env": '"holder".* JNIEnv|JNIEnv of thread "holder"',
    }.items():
        assert re.search(words, jvmscope.run("whatis", jvm.pid, word(name)[0]).stdout), name
    assert jvmscope.json("print", jvm.pid, word("global")[0])["value"] == LABEL
    before = jvmscope.json("info", jvm.pid)
    jvm.ask()
    after = jvmscope.json("info", target_of(jvmscope, jvm, "capture"))
    assert after["jni_global_references"] - before["jni_global_references"] == 1000
    if jdk.is_hotspot and jdk.version > 8:
        stated = re.search(r"JNI global refs: (\d+), weak refs: (\d+)", jvm.tool("jstack"))
        now = jvmscope.json("info", jvm.pid)
        assert (now["jni_global_references"], now["jni_weak_references"]) == tuple(
            map(int, stated.groups())
        )


def test_in_the_editor(jvmscope, launch):
    client = Client(jvmscope)
    client.start(core=str(start(launch, DEBIAN).core()))
    values = client.scope(client.frame("holder", "Java_Natives_hold"), "Locals")
    assert values["colour"]["value"] == "BLUE" and not values["colour"]["variablesReference"]
    tag = client.variables(client.variables(values["first"])["next"])["tag"]
    assert (tag["value"][:6], tag["evaluateName"]) == ('"last"', "first.next.tag")
    assert (
        client.variables(client.variables(values["grid"])["[1]"], start=2)["[2]"]["value"] == "-6"
    )
    assert client.variables(values["self"])["count"]["value"] == "41"
    inner = client.scope(client.frame("holder", "Java_Natives_inner"), "Locals")
    assert inner["depth (in sleep_for_ever)"]["value"] == "7"
    assert client.close() == 0


def test_in_gdb(jvmscope, launch, gdb, source):
    jvm = start(launch, DEBIAN)
    select = select_thread(holder(jvmscope, jvm.pid)["tid"])
    *_, label, method, env, pp, deleted = gdb.batch(
        target_arguments(jvm, source),
        *(select, "frame function Java_Natives_hold"),
        *("print label", "print method", "print env", "pp self", "pp gone"),
    )
    assert "<JNI local reference to object java.lang.String@" in label and LABEL in label
    assert "<jmethodID of Natives.twice(int)>" in method
    assert '<the JNIEnv of thread "holder">' in env
    assert "count = 41" in pp
    assert "deleted global reference" in deleted


@pytest.mark.kernel_core
@pytest.mark.jdks(vm="hotspot")
def test_events_are_those_of_the_error_log(jvmscope, launch, jdk):
    jvm = start(launch, jdk)
    jvm.resume("misuse 4")
    core = jvm.crash_core()
    log = " ".join((jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text(errors="replace").split())
    events = jvmscope.json("info", core, "--events")["events"]
    assert [it["seconds"] for it in events] == sorted(it["seconds"] for it in events)
    assert {"Events", "Compilation events"} <= {it["kind"] for it in events}
    # The compilers go on while the log is written.
    assert all(it["text"] in log for it in events if it["kind"] == "Events")
    jvmscope.run("capture", core, "-o", jvm.directory / "capture")
    assert jvmscope.json("info", jvm.directory / "capture", "--events")["events"] == events
