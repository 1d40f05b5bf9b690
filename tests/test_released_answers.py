"""What a release wrote still opens, and what it answered is still answered."""

import json
import os
import re
import subprocess

import pytest

from support import jdks
from support.gdb import Gdb, select_thread
from support.jdks import DEBIAN
from support.params import jdk_param
from support.paths import ROOT
from support.product import NO_ANSWER, PARTIAL, USAGE, WHOLE, java_frames, thread_named
from support.releases import RELEASES

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)

# Sentences for people. They must be there, but may be reworded.
PROSE = {"description", "meaning", "notes", "problem", "remedy", "stopped_because", "warnings"}
# It depends on how the threads that write a heap dump take turns.
VARYING = {"file_bytes"}
PATH = {"PATH": os.defpath, "JAVA_HOME": str(DEBIAN.home)}


def releases_and_jdks(*usual, since=0, vm=None):
    params = [
        jdk_param(jdk, release, suffix=f"-{release.version}", full=not jdk.is_one_of(*usual))
        for release in RELEASES
        for jdk in map(jdks.BY_NAME.get, release.jdks.split())
        if (jdk.version >= since or not jdk.version) and vm in (None, jdk.vm)
    ]
    return pytest.mark.parametrize("jdk, release", params)


def losses(old, new, path=""):
    """Where `new` lacks or changes something of `old`. It may have more keys."""
    if type(old) is not type(new):
        yield f"{path}: {old!r:.200} became {new!r:.200}"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key not in PROSE | VARYING or type(value) is not type(new.get(key)):
                yield from losses(value, new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif old != new:
        yield f"{path}: {old!r:.200} became {new!r:.200}"


def test_the_judge_of_answers():
    old = {"a": [{"b": 1, "description": "so"}], "c": True}
    assert not list(losses(old, {"a": [{"b": 1, "description": "thus", "new": 0}], "c": True}))
    for new in (
        {"a": [{"b": 2, "description": "so"}], "c": True},
        {"a": [{"b": 1}], "c": True},
        {"a": [], "c": True},
        {"a": old["a"], "c": 1},
        {"a": old["a"]},
    ):
        assert len(list(losses(old, new))) == 1


def shape(value, path=""):
    """The path to each key, with the type of its value."""
    if isinstance(value, dict):
        return {it for key, member in value.items() for it in shape(member, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(shape(item, f"{path}[]") for item in value))
    return {f"{path}: {type(value).__name__}"}


def on_this_library(release, jvmscope):
    """The released command, which is a client of nearly the whole API."""
    client = release.product()
    client.env["LD_LIBRARY_PATH"] = str(jvmscope.library.parent)
    loaded = subprocess.check_output(["ldd", client.path], env=client.env | PATH, text=True)
    assert str(jvmscope.library) in loaded
    client.env["LD_PRELOAD"] = " ".join(re.findall(r"/\S+/libasan\S+", loaded))
    return client


def assert_captures_open_whole(release, jvmscope, target, directory, questions, of_heap=()):
    old = release.product()
    readers = {"this build": jvmscope, "its command": on_this_library(release, jvmscope)}
    for options in (), ("--heap",):
        capture = directory / f"capture{len(options)}"
        old.run("capture", target, "-o", capture, *options)
        more = [("histo",), ("hprof", "-o", directory / "dump", "--force"), *of_heap]
        for command, *arguments in [*questions, *(more if options else ())]:
            expected = old.json(command, capture, *arguments)
            for name, reader in readers.items():
                answer = reader.json(command, capture, *arguments)
                lost = list(losses(expected, answer))
                assert not lost, f"{name}: {command} {arguments} {options}: {lost[:10]}"
                assert len(answer["warnings"]) <= len(expected["warnings"]), answer["warnings"]


def questions_on(thread, method):
    """What a capture answers, about one frame and about the whole."""
    (frame,) = (it for it in java_frames(thread) if f"{it['class']}.{it['method']}" == method)
    choice = ("--thread", thread["name"], "--frame")
    return [
        ("stack", "--locals", "--all"),
        ("locks",),
        ("crash",),
        ("info", "--flags", "--properties"),
        ("jit",),
        ("frame", *choice, frame["index"]),
        ("frame", *choice, 0),
        ("disasm", method, "--bytecode"),
        ("disasm", frame.get("pc") or thread["frames"][0]["pc"]),
        ("whatis", frame["sp"]),
    ]


def questions_on_varied(thread):
    questions = questions_on(thread, "Varied.inner")
    return [*questions, ("print", "Varied.ROOT", "--depth", 2)]


@releases_and_jdks("8", "17", "openj9")
def test_captures_of_values_and_locks(release, jvmscope, launch, jdk):
    jvm = launch(jdk, "Varied", mode="optimized")
    thread = release.product().thread(jvm.pid, "varied")
    questions, of_heap = questions_on_varied(thread), [("jit", "Varied.inner")]
    assert_captures_open_whole(release, jvmscope, jvm.pid, jvm.directory, questions, of_heap)


@pytest.mark.kernel_core
@releases_and_jdks("17", vm="hotspot")
def test_captures_of_a_crash(release, jvmscope, launch, jdk):
    jvm = launch(jdk, "Crasher", "fault", jni=["crasher"])
    jvm.resume()
    core = jvm.crash_core()
    questions = [("crash",), ("stack", "--locals")]
    assert_captures_open_whole(release, jvmscope, core, jvm.directory, questions)


@releases_and_jdks("25", "openj9", since=21)
def test_captures_of_virtual_threads(release, jvmscope, launch, jdk):
    if jdk.version < 21:
        pytest.skip(f"Java {jdk.version} has no virtual threads")
    jvm = launch(jdk, "Virtuals", mode="interpreted")
    core = jvm.core()
    questions = questions_on(release.product().thread(core, "mounted"), "Virtuals.work")
    assert_captures_open_whole(release, jvmscope, core, jvm.directory, questions)


@pytest.fixture(scope="module")
def varied(module_launch):
    jvm = module_launch(DEBIAN, "Varied", mode="optimized")
    return jvm, jvm.gcore()


@each_release
def test_no_key_is_lost_from_an_answer(release, jvmscope, varied, tmp_path):
    jvm, core = varied
    old = release.product()
    thread = old.thread(core, "varied")
    (frame,) = (it for it in java_frames(thread) if it["method"] == "inner")
    (tmp_path / "Main.java").write_text("class Main { native void call(); }")
    (tmp_path / "main.c").write_text("#include <jni.h>")
    knob = "*Ranges) echo 'intx Knob [ 1 ... 9 ] {product} {default}' ;; *=9) kill -SEGV $$"
    for command, *arguments in (
        *((command, core, *rest) for command, *rest in questions_on_varied(thread)),
        ("jit", core, "Varied.inner"),
        ("whatis", core, frame["pc"]),
        ("whatis", core, thread["frames"][0]["pc"]),
        ("whatis", core, thread["address"]),
        ("histo", core),
        ("hprof", core, "-o", tmp_path / "output", "--force"),
        ("capture", core, "-o", tmp_path / "output", "--force"),
        ("info", jvm.pid),
        ("doctor", core),
        ("init", tmp_path, "--dry-run"),
        ("sweep", "--", "sh", "-c", f'case "$_JAVA_OPTIONS" in {knob} ;; esac'),
    ):
        options = {"env": PATH, "cwd": tmp_path}
        expected = old.run(command, "--json", *arguments, expect=(WHOLE, NO_ANSWER), **options)
        answer = jvmscope.json(command, *arguments, expect=expected.returncode, **options)
        lost = shape(json.loads(expected.stdout)) - shape(answer) - {".warnings[]: str"}
        assert not lost, (command, arguments)


def literals(tree, pattern):
    parts = ("cli", "command", "render", "dap", "sweep")
    files = (path for part in parts for path in tree.glob(f"*/{part}/*.c"))
    return {word for path in files for word in re.findall(pattern, path.read_text())}


@each_release
def test_no_rare_key_is_lost_from_the_source(release):
    """Some keys need a container, a damaged core or a compiler that is caught at work."""
    keys = literals(release.source, r'\b(?:put|stream)\w*\([^,()]+,\s*"(\w+)"')
    assert {"inner_tid", "gap_follows", "compression"} <= keys
    assert not keys - literals(ROOT, r'"(\w+)"')


def options_of(product):
    """Each spelling of each command's options, and whether it takes a value."""
    overview = product.run("--help").stdout
    found = set()
    for command in re.findall(r"(?m)^  ([a-z]+)  ", overview):
        text = product.run(command, "--help").stdout
        found.add((command,))
        for letter, name, value in re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)( \S)?", text):
            found |= {(command, spelling, bool(value)) for spelling in (letter or name, name)}
    return found


@each_release
def test_no_command_or_option_is_lost(release, jvmscope):
    released = options_of(release.product())
    assert {("gdb",), ("hprof", "-o", True), ("stack", "--locals", False)} <= released
    assert not released - options_of(jvmscope)


@each_release
def test_exit_codes_are_kept(release, jvmscope, varied, tmp_path):
    _, core = varied
    old = release.product()
    old.run("capture", core, "-o", shallow := tmp_path / "shallow", "--depth", 0)
    for code, *arguments in (
        (WHOLE, "--version"),
        (WHOLE, "help", "stack"),
        (WHOLE, "locks", core),
        (WHOLE, "gdb", "--print-plugin"),
        (NO_ANSWER, "stack", tmp_path / "absent"),
        (NO_ANSWER, "stack", __file__),
        (NO_ANSWER, "stack", core, "--thread", "absent"),
        (NO_ANSWER, "print", core, "Varied.absent"),
        (NO_ANSWER, "histo", shallow),
        (NO_ANSWER, "hprof", core, "-o", shallow),
        (NO_ANSWER, "doctor", tmp_path / "absent"),
        (USAGE,),
        (USAGE, "absent"),
        (USAGE, "stack"),
        (USAGE, "stack", core, "--absent"),
        (USAGE, "capture", core),
        (PARTIAL, "capture", shallow, "-o", tmp_path / "deeper", "--depth", 9, "--force"),
        (7, "run", "--", "sh", "-c", "exit 7"),
        (7, "gdb", "-nx", "-batch", "-ex=quit 7"),
    ):
        for product in old, jvmscope:
            product.run(*arguments, expect=code, env=Gdb(product).env)


@each_release
def test_no_gdb_command_is_lost(release, jvmscope, varied):
    jvm, core = varied
    thread = thread_named(jvmscope.json("stack", core), "varied")
    pc = next(it["pc"] for it in java_frames(thread) if it["method"] == "inner")
    uses = {
        "bt": "Varied.inner (",
        "psf": "Varied.inner(",
        "pfl": "Varied.outer(",
        f"disnm {pc}": "Varied.",
        f"findpc {pc}": "Varied.",
        f"pp {thread['address']}": '"varied"',
        "jvm locks": "Locking$Left",
        "jvm compiling": "No method is being compiled",
    }
    names = []
    for product in release.product(), jvmscope:
        target = [jvm.jdk.tool("java"), core]
        listing, _, *outputs = Gdb(product).batch(
            target, "help all", select_thread(thread["tid"]), *uses
        )
        for (command, expected), output in zip(uses.items(), outputs, strict=True):
            assert expected in output, command
        names.append(set(re.findall(r"(?m)^(.+?) -- ", listing)))
    assert {"psf", "jvm-show"} <= names[0]
    assert not names[0] - names[1]
