"""The lines of Kotlin's inline functions. The truth is the marked lines of programs/kotlin."""

import os
import shutil
import subprocess
from typing import NamedTuple

import pytest

from support import programs
from support.class_files import ClassFile
from support.dap import Client
from support.gdb import Gdb, backtrace, select_thread, target_arguments
from support.jdks import DEBIAN
from support.jvm import Jvm
from support.params import jdk_params
from support.paths import CACHE, PROGRAMS
from support.product import frame_named, java_frames, thread_named

SOURCES = PROGRAMS / "kotlin"
KOTLIN = CACHE / "kotlin" / "libexec" / "kotlin"
ANNOTATION = "Lkotlin/jvm/internal/SourceDebugExtension;"


def line_of(file, mark):
    lines = (PROGRAMS / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


IN_LOGGED = line_of("kotlin/shop/util/Helpers.kt", "in logged")
IN_NESTED = line_of("kotlin/shop/util/Helpers.kt", "in nested")
CALLS_LOGGED = line_of("kotlin/Inlining.kt", "calls logged")
IN_LAMBDA = line_of("kotlin/Inlining.kt", "in the lambda")
CALLS_MAP = line_of("kotlin/Inlining.kt", "calls map")
LOGGED_TEXT = f"Helpers.kt:{IN_LOGGED}, inlined at Inlining.kt:{CALLS_LOGGED}"

# As Kotlin 2.3 writes it.
SOURCE_MAP = f"""SMAP
Inlining.kt
Kotlin
*S Kotlin
*F
+ 1 Inlining.kt
InliningKt
+ 2 Helpers.kt
shop/util/HelpersKt
+ 3 _Collections.kt
kotlin/collections/CollectionsKt___CollectionsKt
*L
1#1,22:1
{IN_LOGGED}#2,8:23
1586#3:31
1661#3,3:32
*S KotlinDebug
*F
+ 1 Inlining.kt
InliningKt
*L
{CALLS_LOGGED}#1:23,8
{CALLS_MAP}#1:31
{CALLS_MAP}#1:32,3
*E
"""
JVM_LINES = {
    "in logged": 23,
    "in nested": 23 + IN_NESTED - IN_LOGGED,
    "in the lambda": IN_LAMBDA,
    "in map": 32,
}


class Program(NamedTuple):
    jvm: Jvm
    method: str


def agent():
    return [f"-agentpath:{programs.jni_library('keep_source_maps')}"]


def keeping_the_map(jdk):
    """HotSpot needs no flag, since it keeps the strings of Kotlin's annotation."""
    return [] if jdk.is_hotspot else agent()


def imitation(directory, source_map=SOURCE_MAP, annotated=True):
    shutil.copytree(programs.classes("Mapped"), directory / "classes")
    class_file = ClassFile(directory / "classes" / "Mapped.class")
    lines = {line_of("Mapped.java", mark): line for mark, line in JVM_LINES.items()}
    class_file.renumber_lines("work", lines)
    class_file.set_source_file("Inlining.kt")
    class_file.attributes["SourceDebugExtension"] = source_map.encode()
    if annotated:
        class_file.add_texts(ANNOTATION, "value", source_map)
    class_file.save()
    return directory / "classes"


def compiled_by_kotlin():
    if not KOTLIN.exists():
        pytest.skip("no Kotlin compiler: install micromamba, and run ./dev test --full")
    harness = programs.classes("Sleeper")

    def build(output):
        command = [KOTLIN / "bin/kotlinc", "-nowarn", "-cp", harness, "-d", output, SOURCES]
        subprocess.run(command, check=True, env={"PATH": os.defpath, "JAVA_HOME": DEBIAN.home})

    return f"{programs.built('kotlin', build)}:{harness}:{KOTLIN}/lib/kotlin-stdlib.jar"


@pytest.fixture(
    scope="module", params=["imitation", pytest.param("kotlin", marks=pytest.mark.full)]
)
def classes(request, tmp_path_factory):
    if request.param == "kotlin":
        return "InliningKt", compiled_by_kotlin()
    return "Mapped", imitation(tmp_path_factory.mktemp("mapped"))


@pytest.fixture(scope="module", params=jdk_params("8", "17", "25", "openj9"))
def program(request, module_launch, classes):
    name, class_path = classes
    flags = keeping_the_map(request.param)
    jvm = module_launch(request.param, name, mode="interpreted", flags=flags, class_path=class_path)
    return Program(jvm, f"{name}.work")


def check_stacks(stacks, program):
    frames = [frame_named(thread_named(stacks, f"worker{n}"), program.method) for n in (1, 2, 3, 4)]
    for number, frame in enumerate(frames, 1):
        assert frame["file"] == "Inlining.kt"
        assert f"{program.method}:{frame['line']}\n" in program.jvm.facts[f"worker{number}.trace"]
    logged, nested, in_lambda, in_map = frames
    helpers = {"stratum": "Kotlin", "file": "Helpers.kt", "source_name": "shop/util/Helpers.kt"}
    helpers |= {"call_file": "Inlining.kt", "call_line": CALLS_LOGGED}
    assert logged["mapped"] == helpers | {"line": IN_LOGGED}
    assert nested["mapped"] == helpers | {"line": IN_NESTED}
    assert in_lambda["line"] == IN_LAMBDA and "mapped" not in in_lambda
    assert in_map["mapped"]["source_name"] == "kotlin/collections/_Collections.kt"
    assert in_map["mapped"]["call_line"] == CALLS_MAP


def test_stacks_and_captures(jvmscope, program, tmp_path):
    pid = program.jvm.pid
    check_stacks(jvmscope.json("stack", pid), program)
    for name, options in ("plain", []), ("redacted", ["--redact"]):
        jvmscope.run("capture", pid, "-o", tmp_path / name, *options)
        check_stacks(jvmscope.json("stack", tmp_path / name), program)
    text = jvmscope.run("stack", pid, "--thread", "worker1").stdout
    assert f"Inlining.kt:23 ({LOGGED_TEXT})\n" in text


def test_the_search_for_a_map_leaves_no_literal_in_a_redacted_capture(jvmscope, launch, tmp_path):
    """ProGuard sorts a pool, so that any literal may follow the annotation's name."""
    classes = imitation(tmp_path, annotated=False)
    class_file = ClassFile(classes / "Mapped.class")
    neighbour, lookalike = "Ls3cr3t-pa55w0rd", ANNOTATION.replace("Source", "Qource")
    class_file.add_texts(ANNOTATION, neighbour, lookalike)
    class_file.save()
    jvm = launch(DEBIAN, "Mapped", mode="interpreted", class_path=classes)
    jvmscope.run("capture", jvm.pid, "-o", tmp_path / "redacted", "--redact")
    contents = (tmp_path / "redacted").read_bytes()
    texts = ANNOTATION, neighbour, lookalike[: lookalike.index("Q") + 1]
    assert [text for text in texts if text.encode() in contents] == [ANNOTATION]


@pytest.mark.jdks("8", "17", "25", "openj9")
def test_the_attribute_alone_in_compiled_code(jvmscope, launch, jdk, tmp_path):
    options = {"flags": agent(), "class_path": imitation(tmp_path, annotated=False)}
    jvm = launch(jdk, "Mapped", mode="optimized", **options)
    core = jvm.core()
    check_stacks(jvmscope.json("stack", core), Program(jvm, "Mapped.work"))
    assert f"Inlining.kt:23 ({LOGGED_TEXT})" in jvmscope.run("disasm", core, "Mapped.work").stdout


@pytest.mark.parametrize("moved", [0, 100], ids=["same", "edited"])
def test_a_redefined_class_is_not_given_its_old_map(jvmscope, launch, tmp_path, moved):
    """HotSpot adds the new version's constants to the old pool, so both maps are there."""
    newer = SOURCE_MAP.replace(f"{IN_LOGGED}#2,", f"{IN_LOGGED + moved}#2,")
    class_file = imitation(tmp_path / "new", newer) / "Mapped.class"
    class_path = f"{imitation(tmp_path / 'old')}:{programs.classes('Remapped')}"
    jvm = launch(DEBIAN, "Remapped", class_file, jni=["redefine"], class_path=class_path)
    assert jvm.facts["error"] == "0"
    frame = frame_named(jvmscope.thread(jvm.pid, "worker1"), "Mapped.work")
    assert frame.get("mapped", {}).get("line") == (None if moved else IN_LOGGED)


def test_source_and_bytecode(jvmscope, program):
    def frame(thread):
        index = frame_named(jvmscope.thread(program.jvm.pid, thread), program.method)["index"]
        chosen = "--thread", thread, "--frame", index, "--source-path", SOURCES
        return jvmscope.json("frame", program.jvm.pid, *chosen)

    def current_line(source):
        return source["lines"][source["line"] - source["first_line"]]

    logged = frame("worker1")
    assert current_line(logged["source"]).endswith("// in logged")
    (current,) = (line for line in logged["bytecode"] if line.get("current"))
    assert current["positions"][0]["mapped"]["line"] == IN_LOGGED
    assert current_line(frame("worker4")["source"]).endswith("// calls map")


def test_dap(jvmscope, program):
    client = Client(jvmscope)
    try:
        client.start("attach", pid=program.jvm.pid, sourcePaths=[str(SOURCES)])
        logged, in_map = (client.frame(name, program.method) for name in ("worker1", "worker4"))
        assert logged["name"].endswith(f"({LOGGED_TEXT})")
        assert logged["source"]["path"] == str(SOURCES / "shop/util/Helpers.kt")
        assert logged["line"] == IN_LOGGED
        assert (in_map["source"]["name"], in_map["line"]) == ("Inlining.kt", CALLS_MAP)
    finally:
        client.close()


def test_gdb(jvmscope, launch, tmp_path):
    jvm = launch(DEBIAN, "Mapped", mode="interpreted", class_path=imitation(tmp_path))
    thread = jvmscope.thread(jvm.pid, "worker1")
    commands = f"directory {SOURCES}", select_thread(thread["tid"]), "bt"
    text = Gdb(jvmscope).batch(target_arguments(jvm, "live"), *commands)[-1]
    (frame,) = (frame for frame in backtrace(text) if frame.name.startswith("Mapped.work"))
    assert frame.name == f"Mapped.work [JVM line 23, inlined at Inlining.kt:{CALLS_LOGGED}]"
    assert (frame.file, frame.line) == (str(SOURCES / "shop/util/Helpers.kt"), IN_LOGGED)


@pytest.mark.parametrize(
    "source_map, expected",
    [
        (SOURCE_MAP.removesuffix("*E\n"), None),
        (SOURCE_MAP + "\n" * 200_000, None),
        (SOURCE_MAP.replace("Helpers.kt", "\x1b[2J.kt"), "\x1b[2J.kt"),
    ],
    ids=["cut", "huge", "controls"],
)
def test_hostile_maps(jvmscope, launch, tmp_path, source_map, expected):
    class_path = imitation(tmp_path, source_map, annotated=False)
    jvm = launch(DEBIAN, "Mapped", flags=agent(), class_path=class_path)
    frames = java_frames(jvmscope.thread(jvm.pid, "worker1"))
    files = [frame["mapped"]["file"] for frame in frames if "mapped" in frame]
    assert files == ([expected] if expected else [])
    assert "\x1b" not in jvmscope.run("stack", jvm.pid, "--thread", "worker1").stdout
