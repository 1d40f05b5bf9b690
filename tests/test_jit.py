"""`jit`, against jcmd, the VMs' logs, and calls that the test has counted."""

import mmap
import re

import pytest

from support import programs
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.product import NO_ANSWER, PARTIAL, USAGE

HEATED = ("first", "second", "third", "loop", "surprised", "excluded")
ONLY_HEATED = [
    "-XX:CompileCommand=quiet",
    *(f"-XX:CompileCommand=compileonly,Heated::{name}" for name in HEATED[:-1]),
]
ONLY_HEATED_ON_OPENJ9 = f"limit={{{'|'.join(f'Heated.{name}*' for name in HEATED[:-1])}}}"
TASK = re.compile(r"(\d+) +(%?) +b? +([1-4]) +Heated::(\w+)(?: @ (\d+))? \(\d+ bytes\)(.*)")
hotspot = pytest.mark.jdks(vm="hotspot")
openj9 = pytest.mark.jdks("openj9")


def method(jvmscope, target, name):
    (found,) = jvmscope.json("jit", target, f"Heated.{name}")["methods"]
    return found


def logged_tasks(text):
    """The id, level, name and OSR bci of each task that a log or Compiler.queue lists."""
    return [
        (int(number), int(level), name, int(bci) if bci else None)
        for number, _, level, name, bci, event in TASK.findall(text)
        if not event.strip()
    ]


def tasks(items):
    return [(task["id"], task["level"], task["method"], task.get("osr_bci")) for task in items]


def launch_holdable(launch, jdk, flags):
    preload = programs.jni_library("held_compilers")
    return launch(jdk, "Heated", flags=flags, env={"LD_PRELOAD": str(preload)})


def held_threads(jvm, count):
    wait_for(lambda: len(list(jvm.directory.glob("held.*"))) == count, "a compiler to be held")
    return {int(path.suffix[1:]) for path in jvm.directory.glob("held.*")}


def heat_until(jvm, request, condition):
    wait_for(lambda: jvm.ask(request) or condition(), f"the effect of {request!r}")


@hotspot
def test_compiling_and_queued(jvmscope, launch, jdk):
    flags = [*ONLY_HEATED, "-XX:CICompilerCount=2", "-XX:+PrintCompilation"]
    flags += ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=log"]
    flags += ["-XX:TieredCompileTaskTimeout=1000000", "-XX:-DisplayVMOutput"]
    jvm = launch_holdable(launch, jdk, flags)
    for name in ("first", "second"):
        heat_until(jvm, f"{name} 100", lambda n=name: method(jvmscope, jvm.pid, n)["level"] == 3)
    (jvm.directory / "hold").touch()
    jvm.ask("first 20000")
    held_threads(jvm, 1)
    jvm.ask("third 1000")
    held = held_threads(jvm, 2)
    for request in ("second 20000", "surprised 1000", "loop 1 200000"):
        jvm.ask(request)

    answer = jvmscope.json("jit", jvm.pid)
    compiling = {task["method"]: task for task in answer["compiling"]}
    assert {name: (task["tier"], task["thread"][:2]) for name, task in compiling.items()} == {
        "first": ("C2", "C2"),
        "third": ("C1", "C1"),
    }
    assert {task["tid"] for task in compiling.values()} == held
    assert compiling["third"]["descriptor"] == "(I)V"
    assert not answer["idle"]
    queued = [(task["queue"], task["method"], "osr_bci" in task) for task in answer["queued"]]
    assert queued == [("C2", "second", False), ("C1", "surprised", False), ("C1", "loop", True)]
    assert answer["queues"] == [{"name": "C2", "length": 1}, {"name": "C1", "length": 2}]
    assert method(jvmscope, jvm.pid, "surprised")["queued"]
    assert "queued" not in method(jvmscope, jvm.pid, "call")
    if jdk.version > 8:
        listed = logged_tasks(jvm.tool("jcmd", "Compiler.queue"))
        assert sorted(tasks(answer["compiling"] + answer["queued"])) == sorted(listed)
    text = jvmscope.run("jit", jvm.pid).stdout
    assert re.search(r"is compiling\n +\d+ +C2 level 4 +Heated.first\(int\)\n", text)
    assert re.search(r"C1 queue: 2 waiting\n.*surprised.*\n.*loop\(int\), from the loop at", text)
    assert jvmscope.json("jit", jvm.core()) == answer
    cut = jvmscope.json("jit", jvm.core(), env=jvmscope.with_limits(MAX_QUEUED=1), expect=PARTIAL)
    assert cut["queued"] == answer["queued"][:2] and "queue" in cut["warnings"][0]


@hotspot
def test_counters_thresholds_and_versions(jvmscope, launch, jdk):
    flags = [*ONLY_HEATED, "-Xbatch", "-XX:+PrintCompilation", "-XX:Tier4InvocationThreshold=7000"]
    jvm = launch(jdk, "Heated", flags=flags)

    def after(request):
        jvm.ask(request)
        return method(jvmscope, jvm.pid, request.split()[0])

    found = after("loop 7 11")
    assert (found["tier"], found["level"], found["versions"]) == ("interpreted", 0, [])
    assert (found["invocations"], found["backedges"]) == (7, 77)
    beside = {row["name"]: (row.get("count"), row["value"]) for row in found["thresholds"]}
    assert beside["Tier3InvocationThreshold"] == (7, 200)
    assert beside["Tier3CompileThreshold"] == (84, 2000)
    assert beside["Tier3BackEdgeThreshold"] == (77, 60000)
    assert beside["Tier4InvocationThreshold"] == (None, 7000)

    before = after("loop 993 2")
    assert (before["tier"], before["level"]) == ("C1", 3)
    assert (before["invocations"], before["backedges"]) == (1000, 77 + 993 * 2)
    found = after("loop 500 3")
    assert found["profiled_invocations"] - before["profiled_invocations"] == 500
    assert found["profiled_backedges"] - before["profiled_backedges"] == 1500
    beside = {row["name"]: row.get("count") for row in found["thresholds"]}
    assert beside["Tier4InvocationThreshold"] == found["profiled_invocations"] < 1500

    found = after("loop 2 1000000")
    assert (found["tier"], found["level"]) == ("C2", 4)
    assert [(v["level"], "osr_bci" in v) for v in found["versions"] if "current" in v] == [
        (4, False)
    ]
    versions = tasks({**version, "method": "loop"} for version in found["versions"])
    assert any(bci is not None for *_, bci in versions)
    assert set(versions) <= set(logged_tasks("\n".join(jvm.output)))
    if jdk.version > 8:
        pattern = r"(\d+) (\d) (\d) Heated.loop\S* \[\w+, (\w+) - (\w+)\]"
        listed = re.findall(pattern, jvm.tool("jcmd", "Compiler.codelist"))
        assert [
            (v["id"], v["level"], "state" in v, int(v["start"], 16), v["size"])
            for v in method(jvmscope, jvm.pid, "loop")["versions"]
        ] == sorted(
            (int(number), int(level), state != "0", int(start, 16), int(end, 16) - int(start, 16))
            for number, level, state, start, end in listed
        )
    else:
        assert versions == [t for t in logged_tasks("\n".join(jvm.output)) if t[2] == "loop"]

    assert after("surprised 20000")["deoptimizations"] == 0
    found = after("surprised 1 -1")
    assert (found["tier"], found["deoptimizations"]) == ("interpreted", 1)
    assert found["versions"][-1]["state"] == "not entrant"
    assert "C1" in after("excluded 20000")["refused_by"]
    assert "refused_by" not in found
    assert method(jvmscope, jvm.core(), "surprised")["invocations"] == found["invocations"]


@hotspot
@pytest.mark.parametrize("layout", ["whole", "segmented"])
def test_code_cache(jvmscope, launch, jdk, layout):
    if jdk.version == 8 and layout == "segmented":
        flags = ["-XX:-TieredCompilation"]  # it has no segments
    else:
        flags = ["-XX:+SegmentedCodeCache"] if layout == "segmented" else []
    jvm = launch(jdk, "Heated", flags=["-Xbatch", *ONLY_HEATED, *flags])
    for request in ("first 20000", "pools", "pools"):
        jvm.ask(request)
    spaces = jvmscope.json("jit", jvm.pid)["code_cache"]
    assert len(spaces) == (3 if "-XX:+SegmentedCodeCache" in flags else 1)
    for space in spaces:
        pool = jvm.facts["Code Cache" if jdk.version == 8 else space["name"]]
        assert pool == f"{space['used']} {space['committed']} {space['size']}"
    if jdk.version == 8:
        return
    said = jvm.tool("jcmd", "Compiler.codecache")
    spaces = jvmscope.json("jit", jvm.pid)["code_cache"]
    for space in spaces:
        size, used, peak = (space[key] // 1024 for key in ("size", "used", "peak"))
        assert f"{space['name']}: size={size}Kb used={used}Kb max_used={peak}Kb" in said
    blobs, methods = (sum(space[key] for space in spaces) for key in ("blobs", "methods"))
    assert re.search(rf"total_blobs={blobs},? nmethods={methods}\b", said)
    assert not any(space["times_full"] for space in spaces)


@pytest.mark.jdks("11", "25")
def test_full_code_cache(jvmscope, launch, jdk):
    flags = ["-Xcomp", "-XX:-UseCodeCacheFlushing", "-XX:+SegmentedCodeCache"]
    flags += ["-XX:ReservedCodeCacheSize=8448k", "-XX:NonNMethodCodeHeapSize=8m"]
    flags += ["-XX:ProfiledCodeHeapSize=128k", "-XX:NonProfiledCodeHeapSize=128k"]
    # A JVM whose cache fills while it starts may refuse to run, so only later code is compiled.
    flags += ["-XX:CompileCommand=compileonly,java.math.*::*"]
    jvm = launch(jdk, "Heated", flags=flags)
    assert jvmscope.json("jit", jvm.pid)["enabled"]
    jvm.ask("calculate 1")
    said = set(re.findall(r"(CodeHeap '.*') is full", jvm.stderr + "\n".join(jvm.output)))
    answer = jvmscope.json("jit", jvm.pid)
    assert {space["name"] for space in answer["code_cache"] if space["times_full"]} == said != set()
    assert not answer["enabled"]


@hotspot
def test_thresholds_follow_the_mode(jvmscope, launch, jdk):
    def thresholds(*flags):
        answer = jvmscope.json("jit", launch(jdk, "Heated", flags=flags).pid)
        return {row["name"]: row["value"] for row in answer["thresholds"]}

    assert {name[:5] for name in thresholds("-XX:TieredStopAtLevel=1")} == {"Tier3"}
    alone = thresholds("-XX:-TieredCompilation", "-XX:CompileThreshold=3000")
    if jdk.version <= 11:
        assert alone["CompileThreshold"] == 3000
    else:
        assert {name[:5] for name in alone} == {"Tier4"}


@pytest.mark.jdks(since=11, vm="hotspot")
def test_a_command_that_scales_thresholds_is_quoted(jvmscope, launch, jdk, tmp_path):
    scaling = "option,Heated::loop,double,CompileThresholdScaling,0.5"
    (tmp_path / "commands").touch()
    flags = [*ONLY_HEATED, f"-XX:CompileCommand={scaling}"]
    flags += [f"-XX:CompileCommandFile={tmp_path / 'commands'}"]
    assert jvmscope.json("jit", launch(jdk, "Heated", flags=flags).pid)["notes"] == [
        f"Some methods have other thresholds, by CompileCommand={scaling}.",
        f"The commands in {tmp_path / 'commands'} may scale a method's thresholds.",
    ]


def test_without_a_compiler(jvmscope, launch, jdk):
    jvm = launch(jdk, "Heated", mode="interpreted")
    jvm.ask("first 5")
    answer = jvmscope.json("jit", jvm.pid, "Heated.first")
    assert not any(answer[key] for key in ("enabled", "compiling", "idle", "queued", "thresholds"))
    assert answer["methods"][0]["tier"] == "interpreted"
    assert "invocations" not in answer["methods"][0]
    assert jvmscope.run("jit", jvm.pid).stdout.startswith("The JIT compiler is off.")


def test_queue_of_an_unknown_layout_is_not_shown_as_empty(jvmscope, launch):
    core = launch(DEBIAN, "Heated").core()
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[memory.find(b"C1 compile queue\0")] = ord("X")
    answer = jvmscope.json("jit", core, expect=PARTIAL)
    assert [queue["name"] for queue in answer["queues"]] == ["C2"]
    assert 'the queue of "C1 CompilerThread0" cannot be found' in answer["warnings"]


def test_naming_methods(jvmscope, launch):
    jvm = launch(DEBIAN, "Heated")
    overloads = jvmscope.json("jit", jvm.pid, "Heated.third")["methods"]
    assert {found["descriptor"] for found in overloads} == {"(I)V", "(J)V"}
    assert method(jvmscope, jvm.pid, "third(J)V")["invocations"] == 0
    assert method(jvmscope, jvm.pid, "hashCode")["tier"] == "native"
    assert "has no method" in jvmscope.run("jit", jvm.pid, "Heated.x", expect=NO_ANSWER).stderr
    assert "pkg.Class.method" in jvmscope.run("jit", jvm.pid, "first", expect=USAGE).stderr


@openj9
def test_openj9_compiling_and_queued(jvmscope, launch, jdk):
    options = f"{ONLY_HEATED_ON_OPENJ9},count=100,bcount=100,optLevel=warm,breakBeforeCompile"
    options += ",verbose={compileRequest|compileStart},vlog=log,disableSuffixLogs"
    jvm = launch_holdable(launch, jdk, [f"-Xjit:{options}", "-XcompilationThreads1"])
    (jvm.directory / "hold").touch()
    jvm.ask("first 200")
    held = held_threads(jvm, 1)
    for name in ("second", "third", "surprised"):
        jvm.ask(f"{name} 200")
    answer = jvmscope.json("jit", jvm.pid)
    (compiling,) = answer["compiling"]
    assert (compiling["method"], compiling["tier"], {compiling["tid"]}) == ("first", "warm", held)
    assert all(thread["thread"].startswith("JIT ") for thread in answer["idle"])
    assert method(jvmscope, jvm.pid, "second")["queued"]

    (jvm.directory / "hold").unlink()

    def started():
        return re.findall(r"\((\w+)\) Compiling Heated.(\w+)", (jvm.directory / "log").read_text())

    wait_for(lambda: len(started()) == 4, "the queue to be worked off")
    queued = [task for task in answer["queued"] if task["class"] == "Heated"]
    assert [(task["tier"], task["method"]) for task in queued] == started()[1:]
    wait_for(lambda: not jvmscope.json("jit", jvm.pid)["compiling"], "the last compilation")
    assert compiling["tid"] in {thread["tid"] for thread in jvmscope.json("jit", jvm.pid)["idle"]}


@openj9
def test_openj9_countdown_versions_and_code_cache(jvmscope, launch, jdk, source):
    options = f"{ONLY_HEATED_ON_OPENJ9},count=500,{{Heated.loop*}}(count=9),disableAsyncCompilation"
    options += ",disableInterpreterSampling,verbose={compileEnd},vlog=log,disableSuffixLogs"
    jvm = launch(jdk, "Heated", flags=[f"-Xjit:{options}"])
    for request in ("first 123", "second 600", "excluded 600"):
        jvm.ask(request)
    segments = re.findall(r"Code Cache\n.*\n1STSEGMENT +\w+ (\w+) (\w+) (\w+)", jvm.javacore())
    target = jvm.target(source)

    first = method(jvmscope, target, "first")
    assert (first["tier"], first["countdown"]) == ("interpreted", 500 - 123)
    assert not {"invocations", "backedges", "level"} & set(first)
    assert [(row["name"], row["value"]) for row in first["thresholds"]] == [("count", 500)]
    assert method(jvmscope, target, "excluded")["refused_by"] == ["JIT"]

    second = method(jvmscope, target, "second")
    (version,) = second["versions"]
    pattern = r"\+ \((\w+)\) Heated.second\S* @ (\w+)-"
    ((tier, start),) = re.findall(pattern, (jvm.directory / "log").read_text())
    assert second["tier"] == version["tier"] == tier
    assert int(version["start"], 16) == int(start, 16)
    assert version["current"]

    answer = jvmscope.json("jit", target)
    assert [(int(s["start"], 16), s["used"], s["size"]) for s in answer["code_cache"]] == [
        (int(base, 16), int(mark, 16) - int(base, 16), int(top, 16) - int(base, 16))
        for base, mark, top in segments
    ]
    assert any("no totals" in note for note in answer["notes"])
