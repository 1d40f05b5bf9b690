"""A redacted capture has none of the secrets that Secrets.java plants, and the same answers."""

import hashlib
import random
import re
import struct
import subprocess

import pytest

from support import jdks, namespaces, programs
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.locking import lock_params
from support.params import jdk_param
from support.product import (
    NO_ANSWER,
    PARTIAL,
    USAGE,
    WHOLE,
    frame_named,
    locals_of,
    thread_named,
)
from support.releases import RELEASES
from test_capture import DERBY, Elsewhere, usually_on

pytestmark = namespaces.needed

REMOVED = "<removed by --redact>"
# How long a piece of a secret must be, so that no other bytes match it by chance.
TEXT_PIECE, NUMBER_PIECE = 5, 5


def digest(name):
    """No byte is zero or a sign bit, so each is a positive number and a finite float."""
    return bytes(1 + byte % 126 for byte in hashlib.sha256(name.encode()).digest())


def text_for(name):
    return "".join("BCDFGHJKLMNPQRSVWXZbcdfghjkmqvwxz"[byte % 33] for byte in digest(name)[:24])


def secrets(names, make):
    return {name: make(name) for name in names.split()}


# The program reads these from its environment, and puts them where their names say.
PLANTED_TEXTS = secrets(
    """NATIVE_STACK NATIVE_VARIABLE NATIVE_HEAP NEIGHBOUR EXCEPTION THREAD_LOCAL MAPPED_PATH
    LATE_PROPERTY LOCAL_STRING STRING WIDE_STRING BYTES CHARS DIRECT FATAL_MESSAGE ENVIRONMENT""",
    text_for,
)
TEXTS = PLANTED_TEXTS | secrets("ARGUMENT PROPERTY TOOL_OPTION FLAG LIBRARY_PATH", text_for)
NUMBERS = secrets(
    """CONSTANT STATIC LONG_FIELD DOUBLE_FIELD THREAD_FIELD INTERPRETED_LONG INTERPRETED_DOUBLE
    COMPILED VIRTUAL LONGS BOX DEAD_SLOT REGISTER VECTOR SAVED_REGISTER SPINNING""",
    lambda name: digest(name)[:8],
) | secrets("INT_FIELD FLOAT_FIELD INTERPRETED_INT", lambda name: digest(name)[:4])


def pieces(whole, size):
    return {whole[start : start + size] for start in range(max(1, len(whole) - size + 1))}


def spellings(name):
    """Every piece of the secret, in each encoding. Numbers are in the environment as text."""
    if name in TEXTS:
        encodings = "latin-1", "utf-16-le", "utf-16-be"
        return {it.encode(code) for it in pieces(TEXTS[name], TEXT_PIECE) for code in encodings}
    raw = NUMBERS[name]
    texts = raw.hex(), raw.hex().upper(), str(int.from_bytes(raw, "big"))
    spelled = {it.encode(code) for it in texts for code in ("latin-1", "utf-16-le")}
    return pieces(raw, NUMBER_PIECE) | pieces(raw[::-1], NUMBER_PIECE) | spelled


def leaks(path, names=TEXTS | NUMBERS):
    """The names of the secrets of which the file has any piece."""
    contents = path.read_bytes()
    return [name for name in names if any(it in contents for it in spellings(name))]


def as_planted(name):
    """The bytes that a program holds. A number's are not those of the environment."""
    if name in NUMBERS:
        return NUMBERS[name][::-1]
    return TEXTS[name].encode("utf-16-le" if name in ("WIDE_STRING", "CHARS") else "latin-1")


def start(launch, jdk, directory, mode="optimized", flags=()):
    library = directory / TEXTS["LIBRARY_PATH"]
    library.mkdir()
    built = programs.jni_library("secrets", compiler=jdk.cpu.compiler)
    (library / "libsecrets.so").write_bytes(built.read_bytes())
    flag = "-XX:HeapDumpPath=" if jdk.is_hotspot else "-Xdump:heap:events=user,file="
    flags = [f"-Dpassword={TEXTS['PROPERTY']}", flag + TEXTS["FLAG"], *flags]
    flags.append(f"-Djava.library.path={library}")
    env = PLANTED_TEXTS | {name: raw.hex() for name, raw in NUMBERS.items()}
    env["JAVA_TOOL_OPTIONS"] = f"-Dtoken={TEXTS['TOOL_OPTION']}"
    return launch(jdk, "Secrets", TEXTS["ARGUMENT"], mode=mode, flags=flags, env=env)


def redact(jvmscope, target, path, **options):
    jvmscope.run("capture", target, "-o", path, "--redact", "--force", **options)
    return path


def without_files(stack):
    for thread in stack["threads"]:
        if (wait := thread.get("waits_for", {})).get("kind") == "io":
            wait["description"] = wait["description"].partition(", ")[0]
    return stack


def answers(product, target, expect=WHOLE):
    """What `stack`, `locks` and `crash` say, less what tells of the program's data."""
    stack = without_files(product.json("stack", target, "--all", expect=expect))
    crash = product.json("crash", target, expect=expect)
    for key in "registers", "register_details", "code", "events":
        crash.pop(key, None)
    crash["warnings"] = [it for it in crash["warnings"] if "redact" not in it]
    if "message" in crash:
        crash["message"] = REMOVED
    locks = product.json("locks", target, expect=expect)
    for finding in locks["findings"]:
        finding["next"] = [line.replace(f" {target} ", " TARGET ") for line in finding["next"]]
    return {"stack": stack, "locks": locks, "crash": crash}


def check_redacted(jvmscope, jdk, source, path, expected):
    redact(jvmscope, source, path)
    assert leaks(path) == []
    assert answers(Elsewhere(jdk), path) == expected


def check_each_source(jvmscope, jvm, directory):
    jdk, path, plain = jvm.jdk, directory / "redacted", directory / "plain"
    jvm.wait_idle()
    with jvm.stopped():
        jvmscope.run("capture", jvm.pid, "-o", plain)
        expected = answers(jvmscope, plain)
        assert expected["stack"] == without_files(jvmscope.json("stack", jvm.pid, "--all"))
        check_redacted(jvmscope, jdk, jvm.pid, path, expected)
    assert len(expected["locks"]["deadlocks"]) == 1
    near_stacks = ["ARGUMENT", "PROPERTY", "REGISTER", "INT_FIELD", "STRING", "NATIVE_STACK"]
    assert leaks(plain, near_stacks) == near_stacks
    check_redacted(jvmscope, jdk, plain, path, expected)

    core = jvm.core()
    contents = core.read_bytes()
    unplanted = {"SPINNING"} | ({"VIRTUAL"} if "virtual" in jvm.facts else set())
    assert {name for name in TEXTS | NUMBERS if as_planted(name) not in contents} <= unplanted
    check_redacted(jvmscope, jdk, core, path, answers(jvmscope, core))


@usually_on("8", "25", "openj9")
def test_secrets_are_absent_and_answers_the_same(jvmscope, launch, tmp_path, jdk):
    check_each_source(jvmscope, start(launch, jdk, tmp_path), tmp_path)


@pytest.mark.full
@pytest.mark.jdks("17", "21", "openj9")
@pytest.mark.parametrize("mode", ["interpreted", "baseline"])
def test_other_modes(jvmscope, launch, tmp_path, jdk, mode):
    check_each_source(jvmscope, start(launch, jdk, tmp_path, mode), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("jdk, flags", lock_params(since=21))
def test_collectors_and_locking_modes(jvmscope, launch, tmp_path, jdk, flags):
    jvm = start(launch, jdk, tmp_path, flags=flags)
    jvm.wait_idle()
    with jvm.stopped():
        jvmscope.run("capture", jvm.pid, "-o", tmp_path / "plain")
        expected = answers(jvmscope, tmp_path / "plain")
        check_redacted(jvmscope, jdk, jvm.pid, tmp_path / "redacted", expected)


@usually_on("17", "openj9")
def test_running_compiled_code(jvmscope, launch, tmp_path, jdk, full):
    """Its instructions are followed to find its caller, and have a constant field in them."""
    jvm = start(launch, jdk, tmp_path)
    jvm.ask("spin")
    plain, path = tmp_path / "plain", tmp_path / "redacted"
    for _ in range(10 if full and not jdk.machine else 2):
        jvmscope.run("capture", jvm.pid, "-o", plain, "--force")
        assert as_planted("CONSTANT") in plain.read_bytes()
        assert as_planted("SPINNING") in plain.read_bytes()
        assert leaks(redact(jvmscope, plain, path)) == []
        stack = jvmscope.json("stack", path, expect=(WHOLE, PARTIAL))
        assert stack == without_files(jvmscope.json("stack", plain, expect=(WHOLE, PARTIAL)))
    assert frame_named(thread_named(stack, "spinning"), "Secrets.spin")["kind"] != "interpreted"


@pytest.mark.kernel_core
@pytest.mark.parametrize(
    "jdk, how",
    [
        *(jdk_param(jdk, "fault", full=jdk.name not in ("21", "openj9")) for jdk in jdks.ALL),
        jdk_param(DEBIAN, "assert", suffix="-assert", full=True),
        jdk_param(DEBIAN, "fatal", suffix="-fatal"),
        jdk_param(jdks.BY_NAME["8"], "fatal", suffix="-fatal", full=True),
        jdk_param(jdks.OPENJ9, "assert", suffix="-assert", full=True),
    ],
)
def test_crash(jvmscope, launch, tmp_path, jdk, how):
    flags = [] if jdk.is_hotspot else ["-Xdump:none", "-Xdump:system:events=gpf+abort,file=core"]
    jvm = start(launch, jdk, tmp_path, flags=flags)
    jvm.resume(how)
    core, path = jvm.crash_core(), tmp_path / "redacted"
    either = (WHOLE, PARTIAL)
    assert leaks(redact(jvmscope, core, path)) == []
    assert answers(Elsewhere(jdk), path, either) == answers(jvmscope, core, either)

    whole, crash = jvmscope.json("crash", core), jvmscope.json("crash", path)
    assert crash["fingerprint"] and not crash.get("events")
    if how != "fault":
        assert TEXTS["FATAL_MESSAGE"] in whole["message"]
        assert crash["message"] == REMOVED
        return
    planted = hex(int.from_bytes(NUMBERS["REGISTER"], "big"))
    assert whole["registers"][jdk.cpu.first_argument] == planted
    needed = (jdk.cpu.sp, jdk.cpu.pc, *jdk.cpu.link)
    kept = crash["registers"]
    if jdk.machine:  # the interpreter's pointers to its frame are still in their registers there
        stack = [int(frame["sp"], 16) for frame in crash["thread"]["frames"] if "sp" in frame]
        kept = {name: it for name, it in kept.items() if not stack[0] < int(it, 16) < stack[-1]}
    assert kept == {name: whole["registers"][name] for name in needed}
    assert [line["bytes"] for line in crash["code"]] == [line["bytes"] for line in whole["code"]]
    assert "registers and slots that have no value here were removed" in crash["warnings"][0]


@pytest.fixture(scope="module")
def holder(module_launch, tmp_path_factory):
    return start(module_launch, DEBIAN, tmp_path_factory.mktemp("holder"))


@pytest.fixture(scope="module")
def redacted(jvmscope, holder, tmp_path_factory):
    return redact(jvmscope, holder.pid, tmp_path_factory.mktemp("redacted") / "capture")


def test_what_was_removed_reads_as_removed(jvmscope, redacted):
    stack = jvmscope.json("stack", redacted, "--locals", expect=PARTIAL)
    values = [
        local
        for thread in stack["threads"]
        for frame in thread["frames"]
        for local in frame.get("locals", [])
    ]
    assert {(local["status"], "redacted" in local["detail"]) for local in values} == {
        ("unreadable", True)
    }
    assert (
        len(locals_of(frame_named(thread_named(stack, "interpreted"), "Secrets.interpreted"))) == 4
    )

    top = jvmscope.json("frame", redacted, "--thread", "native", "--frame", 0, expect=PARTIAL)
    assert set(top["registers"]) == {"rsp", "rip"}
    frames = thread_named(stack, "native")["frames"]
    *saved, return_address = (int(slot["value"], 16) for slot in top["slots"] if "value" in slot)
    assert return_address == int(frames[1]["pc"], 16)
    assert all(int(frames[0]["sp"], 16) < word < int(frames[-1]["sp"], 16) for word in saved)
    assert len(saved) + 1 < len(top["slots"])

    info = jvmscope.json("info", redacted, "--flags", "--properties", expect=PARTIAL)
    assert (info["command_line"], info["flags"], info["properties"]) == (REMOVED, [], {})
    assert info["capture"]["redacted"]
    assert ["--redact" in warning for warning in info["warnings"]] == [True, True]

    locks = jvmscope.json("locks", redacted)["locks"]
    addresses = {lock["class"]: lock["address"] for lock in locks}
    for command, *arguments in [
        ("print", addresses["java.lang.String"]),
        ("print", addresses["java.lang.Long"]),
        ("print", addresses["[J"]),
        ("print", addresses["Secrets$Account"]),
        ("print", "Secrets.staticLong"),
        ("disasm", "Secrets.compiled"),
        ("disasm", "Secrets.compiled", "--bytecode"),
        ("jit", "Secrets.compiled"),
        ("jit",),
        ("histo",),
    ]:
        result = jvmscope.run(command, redacted, *arguments, expect=(NO_ANSWER, PARTIAL))
        said = result.stdout + result.stderr
        assert "redact" in said.replace(str(redacted), ""), (command, arguments, said)
        assert "damaged" not in said


def test_other_tools_find_no_registers_to_misread(redacted):
    notes = subprocess.check_output(["readelf", "--notes", "--wide", redacted], text=True)
    assert "JVMSCOPE" in notes
    assert "NT_" not in notes


def test_first_release_refuses_it(redacted):
    refusal = RELEASES[0].product().run("stack", redacted, expect=NO_ANSWER)
    assert "format version 2" in refusal.stderr


def test_it_says_what_it_did(jvmscope, holder, tmp_path):
    path = tmp_path / "capture"
    (warning,) = jvmscope.run("capture", holder.pid, "-o", path).stderr.splitlines()
    assert "--redact" in warning
    result = jvmscope.run("capture", holder.pid, "-o", path, "--force", "--redact")
    assert result.stderr == ""
    kept, removed = result.stdout.split("\nKept")[1].split("\nRemoved")
    assert "thread" in kept
    assert "environment" in removed
    report = jvmscope.json("capture", holder.pid, "-o", path, "--force", "--redact")
    assert (report["redacted"], report["format_version"]) == (True, 2)
    assert report["removed"] == [line.strip() for line in removed.splitlines()]


@pytest.mark.parametrize("option", [["--heap"], ["--depth", 0]])
def test_objects_are_refused(jvmscope, holder, redacted, tmp_path, option):
    path = tmp_path / "capture"
    result = jvmscope.run("capture", holder.pid, "-o", path, "--redact", *option, expect=USAGE)
    assert option[0] in result.stderr
    result = jvmscope.run("capture", redacted, "-o", path, *option, expect=NO_ANSWER)
    assert "is redacted" in result.stderr
    assert not path.exists()


def test_capture_of_a_redacted_one_is_redacted(jvmscope, redacted, tmp_path):
    assert jvmscope.json("capture", redacted, "-o", tmp_path / "again")["redacted"]
    assert answers(jvmscope, tmp_path / "again") == answers(jvmscope, redacted)


def test_damaged_one_gives_no_crash(jvmscope, redacted, tmp_path, full):
    whole = redacted.read_bytes()
    kinds = [struct.pack("<I", 0x4A530000 + kind) + b"JVMSCOPE\0" for kind in (7, 8, 9)]
    for seed in range(60 if full else 6):
        choose, contents = random.Random(seed), bytearray(whole)
        start = whole.index(kinds[seed % len(kinds)]) + 16
        for _ in range(choose.choice([1, 4, 30])):
            contents[start + choose.randrange(48)] = choose.choice([0, 1, 0x80, 0xFF])
        (tmp_path / "changed").write_bytes(contents)
        for command in "stack", "crash":
            jvmscope.run(command, tmp_path / "changed", expect=(WHOLE, NO_ANSWER, PARTIAL))


@pytest.mark.parametrize("options", [[], ["--redact"]])
@pytest.mark.jdks("21")
def test_more_virtual_threads_than_one_batch(jvmscope, launch, tmp_path, jdk, options):
    jvm, path = launch(jdk, "Multitude", 4000), tmp_path / "capture"
    values = [] if options else [["stack", "--all", "--locals", "--java-only"]]
    with jvm.stopped():
        jvmscope.run("capture", jvm.pid, "-o", path, *options)
        for command, *arguments in ["stack", "--all"], ["locks"], *values:
            expected = jvmscope.run(command, jvm.pid, *arguments).stdout
            if options:
                expected = re.sub(r"(on descriptor \d+), .*", r"\1", expected)
            assert jvmscope.run(command, path, *arguments).stdout == expected
    assert b"request-3999" in path.read_bytes()
    assert bool(re.search(rb"/item/\d", path.read_bytes())) == (not options)


@pytest.mark.full
@pytest.mark.jdks("8", "17", "25", "openj9")
def test_samples_of_a_real_program(jvmscope, launch, tmp_path, jdk):
    """As it starts, its threads are anywhere: in the interpreter, in compiled code, in stubs."""
    jvm = launch(jdk, "Database", class_path=f"{programs.classes('Database')}:{DERBY}", wait=False)
    plain, path, either = tmp_path / "plain", tmp_path / "redacted", (WHOLE, PARTIAL)

    def has_begun():
        return " Database.main" in jvmscope.run("stack", jvm.pid, expect=range(4)).stdout

    wait_for(has_begun, "the program to begin")
    for _ in range(12):
        jvmscope.run("capture", jvm.pid, "-o", plain, "--force", expect=either)
        redact(jvmscope, plain, path)
        assert answers(jvmscope, path, either) == answers(jvmscope, plain, either)
