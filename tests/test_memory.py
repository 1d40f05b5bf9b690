"""`memory` and `native-memory`, against the kernel, malloc's own figures and the JVM's."""

import mmap
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

import pytest

from support import damage, programs
from support.findings import KINDS_OF_TARGET, first_problem, target_of
from support.jdks import BY_NAME, DEBIAN
from support.mutator import Mutator
from support.params import collector_params, jdk_param
from support.product import NO_ANSWER, PARTIAL
from test_why_real_programs import serve

MB = 1 << 20
BUFFER, SEGMENT, HELD, LOST, FREED, CONTEXT = 300_000, 50_000, 20_000, 70_000, 64_000, 3_000_000
POOLED = 512 << 10
DEFLATER = "java.util.zip.Deflater"
# No compiler thread is at work then, so the figures stand still.
QUIET = {"mode": "interpreted", "jni": ["hoard"]}


def hoard(launch, jdk, flags=(), env=None, **amounts):
    arguments = [word for pair in amounts.items() for word in pair]
    env = {"MALLOC_ARENA_MAX": "4", **(env or {})}
    jvm = launch(jdk, "Hoard", *arguments, flags=flags, env=env, **QUIET)
    jvm.ask()
    return jvm


def answer_of(jvmscope, jvm):
    """The pause may catch one of the VM's periodic threads in malloc, which the answer says."""
    for _ in range(3):
        answer = jvmscope.json("memory", jvm.pid, expect=(0, PARTIAL))
        if not answer["warnings"]:
            return answer
    raise AssertionError(answer["warnings"])


def kernel_says(jvm, key):
    text = Path(f"/proc/{jvm.pid}/smaps_rollup").read_text()
    return int(re.search(rf"^{key}: +(\d+) kB", text, re.MULTILINE)[1]) * 1024


def by_kind(answer):
    kinds = Counter()
    for part in answer["parts"]:
        assert part["resident_bytes"] <= part["reserved_bytes"]
        kinds[part["kind"]] += part["resident_bytes"]
    assert kinds.total() == answer["resident_bytes"]
    return kinds


def accounted_for(jvmscope, jvm):
    # Our own reads bring pages of files in, so the second answer is the one that stands still.
    answer_of(jvmscope, jvm)
    before, answer = kernel_says(jvm, "Rss"), answer_of(jvmscope, jvm)
    after = kernel_says(jvm, "Rss")
    assert answer["residency"] == "exact"
    assert min(before, after) * 0.995 <= answer["resident_bytes"] <= max(before, after) * 1.005
    assert by_kind(answer)["unknown"] <= 0.02 * answer["resident_bytes"]
    return answer


def owners(answer):
    return {owner["class"]: owner for owner in answer["owners"]}


def near(amount, share=0.05):
    return pytest.approx(int(amount), rel=share)


def planted(jdk):
    amounts = {"buffers": 40, "deflaters": 60, "inflaters": 200, "peers": 300, "static": 1}
    return amounts | ({"segments": 200} if jdk.version >= 22 else {}) | {"lost": 100, "freed": 100}


def assert_planted(answer, jvm):
    found = owners(answer)
    expected = {
        "java.nio.DirectByteBuffer": (40, 40 * BUFFER),
        DEFLATER: (60, jvm.facts["deflaters"]),
        "java.util.zip.Inflater": (200, jvm.facts["inflaters"]),
        "Hoard$Peer": (300, 300 * HELD),
        "Hoard$Library": (1, CONTEXT),
    }
    if "segments" in jvm.facts:
        expected["jdk.internal.foreign.NativeMemorySegmentImpl"] = (200, 200 * SEGMENT)
    for name, (count, size) in expected.items():
        assert (found[name]["count"], found[name]["bytes"]) == (near(count), near(size)), name
    blocks = answer["malloc"]
    assert (LOST + 16, 100) in [(size["size"], size["count"]) for size in blocks["unowned"][:3]]
    owned = sum(owner["bytes"] for owner in answer["owners"])
    assert owned + blocks["unowned_bytes"] == blocks["in_use_bytes"]


def malloc_info(jvm):
    info = ElementTree.fromstring(jvm.facts["malloc_info"])
    sizes = {total.get("type"): int(total.get("size")) for total in info.findall("total")}
    return info, sizes, sizes["fast"] + sizes["rest"]


def assert_agrees_with_malloc_info(blocks, jvm, is_alive=True):
    info, sizes, before = malloc_info(jvm)
    system = int(info.find("system[@type='current']").get("size"))
    # HotSpot frees its pools of chunks every five seconds, which may fall before our reading.
    if is_alive:
        jvm.ask()
    after = malloc_info(jvm)[2] if is_alive else before + POOLED
    assert blocks["arenas"] == len(info.findall("heap"))
    assert blocks["skipped_bytes"] == 0
    assert blocks["mapped_bytes"] == near(sizes["mmap"], 0.01)
    assert blocks["in_use_bytes"] + blocks["free_bytes"] == near(system + sizes["mmap"], 0.01)
    free = blocks["free_bytes"] - blocks["thread_cached_bytes"]
    assert 0.98 * min(before, after) <= free <= 1.02 * max(before, after)


def test_planted_memory_is_found(jvmscope, launch, jdk):
    jvm = hoard(launch, jdk, **planted(jdk))
    live = accounted_for(jvmscope, jvm)
    assert_planted(live, jvm)
    assert_agrees_with_malloc_info(live["malloc"], jvm)
    assert live["malloc"]["thread_cached_bytes"] > 0
    assert live["malloc"]["free_resident_bytes"] >= 0.95 * 100 * FREED
    assert set(by_kind(live)) >= {"java-heap", "gc", "metaspace", "stacks", "libraries"}
    assert live["allocator"] == "glibc" and not live["findings"]


@pytest.mark.jdks("17", "openj9", "arm25")
def test_planted_memory_is_found_in_a_core(jvmscope, launch, jdk):
    jvm = hoard(launch, jdk, **planted(jdk))
    core = jvmscope.json("memory", jvm.core())
    assert_planted(core, jvm)
    assert_agrees_with_malloc_info(core["malloc"], jvm, is_alive=False)
    assert any("files" in note for note in core["notes"])
    if core["residency"] == "anonymous":
        assert by_kind(core)["unknown"] <= 0.02 * core["resident_bytes"]


def assert_large_heap_is_accounted_for(jvmscope, launch, jdk, flags):
    jvm = hoard(launch, jdk, [*flags, "-Xmx500m"], heap=150_000, collections=2, peers=300)
    answer = accounted_for(jvmscope, jvm)
    assert by_kind(answer)["java-heap"] >= 150_000 * 1000
    assert by_kind(answer)["gc"] > 0
    assert owners(answer)["Hoard$Peer"]["count"] == 300


@pytest.mark.full
@pytest.mark.parametrize("jdk, flags", collector_params())
def test_each_collector(jvmscope, launch, jdk, flags):
    assert_large_heap_is_accounted_for(jvmscope, launch, jdk, flags)


@pytest.mark.full
@pytest.mark.jdks(vm="openj9")
@pytest.mark.parametrize("policy", ["gencon", "balanced", "optthruput", "metronome"])
def test_each_policy(jvmscope, launch, jdk, policy):
    assert_large_heap_is_accounted_for(jvmscope, launch, jdk, [f"-Xgcpolicy:{policy}"])


@pytest.mark.full
@pytest.mark.jdks("17", "25", "openj9")
def test_tomcat(jvmscope, launch, jdk):
    """Its metaspace has pages that begin like malloc's large blocks."""
    accounted_for(jvmscope, serve(launch, jdk, "exhausted"))


def test_arena_with_several_heaps(jvmscope, launch):
    jvm = hoard(launch, DEBIAN, freed=2000)
    answer = answer_of(jvmscope, jvm)
    assert_agrees_with_malloc_info(answer["malloc"], jvm)
    (finding,) = answer["findings"]
    assert finding["severity"] == "note" and "have been freed" in finding["summary"]


@pytest.mark.jdks(vm="hotspot")
def test_native_memory_tracking(jvmscope, launch, jdk):
    flags = ["-XX:NativeMemoryTracking=summary", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"]
    jvm = hoard(launch, jdk, flags, **planted(jdk))
    report = jvm.tool("jcmd", "VM.native_memory", "summary", "scale=KB")
    pattern = r"^- +(.+) \(reserved=(\d+)KB, committed=(\d+)KB"
    theirs = {name: (int(a), int(b)) for name, a, b in re.findall(pattern, report, re.MULTILINE)}
    answer = answer_of(jvmscope, jvm)
    assert_planted(answer, jvm)
    if "tracked" not in answer:
        assert any("symbols" in note for note in answer["notes"])
        pytest.skip("this JDK has no symbols")
    ours = {line["name"]: line for line in answer["tracked"]}
    buffers = "Internal" if jdk.version == 8 else "Other"
    for name in "Java Heap", "GC", "Code", "Symbol", buffers:
        assert ours[name]["bytes"] == near(theirs[name][1] * 1024, 0.02), name
    assert ours[buffers]["malloc_bytes"] >= 40 * BUFFER
    # The parts are found without NMT.
    reserved = Counter()
    for part in answer["parts"]:
        reserved[part["kind"]] += part["reserved_bytes"]
    for kind, name in ("java-heap", "Java Heap"), ("code", "Code"):
        assert reserved[kind] == near(ours[name]["mapped_reserved_bytes"], 0.02), name
    assert by_kind(answer)["java-heap"] <= ours["Java Heap"]["bytes"]
    assert 0 < by_kind(answer)["gc"] <= ours["GC"]["mapped_bytes"] * 1.02


@pytest.mark.jdks(vm="openj9")
def test_accounts_of_openj9(jvmscope, launch, jdk):
    jvm = hoard(launch, jdk, buffers=40)
    javacore = jvm.javacore()
    ours = {line["name"]: line["bytes"] for line in answer_of(jvmscope, jvm)["tracked"]}
    for name in "Java Heap", "Direct Byte Buffers":
        assert ours[name] == int(re.search(rf"--{name}: ([\d,]+)", javacore)[1].replace(",", ""))


@pytest.mark.full
@pytest.mark.kernel_core
def test_what_each_core_tells_of_residency(jvmscope, launch):
    jvm = hoard(launch, DEBIAN, deflaters=100, lost=300)
    live = answer_of(jvmscope, jvm)
    core = jvm.core()
    original = jvmscope.json("memory", core)
    if core.stat().st_blocks * 512 >= core.stat().st_size or original["residency"] == "nonzero":
        pytest.skip("this file system does not keep a core's holes as they are")
    assert by_kind(original)["malloc"] == near(by_kind(live)["malloc"], 0.02)
    for sparse in "never", "always":
        copy = core.with_name(sparse)
        subprocess.run(["cp", "--reflink=never", f"--sparse={sparse}", core, copy], check=True)
        answer = jvmscope.json("memory", copy)
        assert answer["residency"] == "nonzero" and "not all zero" in answer["notes"][0]
        assert 300 * LOST <= by_kind(answer)["malloc"] < by_kind(original)["malloc"]
        assert owners(answer)[DEFLATER]["bytes"] == owners(original)[DEFLATER]["bytes"]
        assert jvmscope.run("memory", copy).stdout.startswith("non-zero MB")
        copy.unlink()


@pytest.mark.full
def test_gcore(jvmscope, launch):
    jvm = hoard(launch, DEBIAN, **planted(DEBIAN))
    answer = jvmscope.json("memory", jvm.gcore())
    assert answer["residency"] == "nonzero"
    assert_planted(answer, jvm)
    # gdb has read every page, which maps the zero page in.
    accounted_for(jvmscope, jvm)


def test_another_allocator_is_named(jvmscope, launch):
    library = programs.jni_library("bump_malloc")
    jvm = hoard(launch, DEBIAN, env={"LD_PRELOAD": str(library)}, lost=1600)
    answer = jvmscope.json("memory", jvm.pid)
    assert answer["allocator"] == library.name and "malloc" not in answer
    assert by_kind(answer)["malloc"] == 0 and by_kind(answer)["unknown"] >= 1600 * LOST
    (finding,) = jvmscope.json("why", jvm.pid)["findings"]
    assert finding["severity"] == "note" and library.name in finding["evidence"][1]


def test_damaged_chunk(jvmscope, launch):
    jvm = hoard(launch, DEBIAN, peers=300)
    core = jvm.core()
    address = jvmscope.json("print", core, "Hoard.KEPT.elementData[150].handle")["value"]
    damage.overwrite(core, int(address) - 8, b"\x41" * 8)
    answer = jvmscope.json("memory", core, expect=PARTIAL)
    assert answer["malloc"]["skipped_bytes"] >= 100 * HELD
    assert 100 <= owners(answer)["Hoard$Peer"]["count"] <= 200
    assert "were skipped" in answer["warnings"][0]


@pytest.mark.parametrize(
    "jdk",
    [jdk_param(BY_NAME[name], full=name != "17") for name in ("8", "11", "17", "25", "openj9")],
)
def test_dropped_deflaters(jvmscope, launch, jdk, full):
    jvm = hoard(launch, jdk, ["-Xms64m", "-Xmn32m"], deflaters=50, dropped=1950)
    text = jvmscope.run("memory", jvm.pid).stdout
    assert f"2000 {DEFLATER}, 1950 of them dropped" in text
    capture = target_of(jvmscope, jvm, "capture")
    (note,) = jvmscope.json("why", capture)["findings"]
    assert (note["id"], note["severity"], note["certain"]) == ("native-memory", "note", False)
    assert "core" in jvmscope.run("memory", capture, expect=NO_ANSWER).stderr
    for kind in ("live", "core") if full else ["live"]:
        finding = first_problem(jvmscope, target_of(jvmscope, jvm, kind))
        assert finding["id"] == "native-memory"
        assert finding["summary"].startswith(f"1950 instances of {DEFLATER} ")
        assert " memory " in finding["next"][0]


@pytest.mark.parametrize(
    "amounts, said",
    [
        ({"ended": 2000}, None),
        ({"deflaters": 1500}, DEFLATER),
        ({"buffers": 400}, "java.nio.DirectByteBuffer"),
        ({"lost": 1600}, "no Java owner"),
        ({"mapped": 450}, "neither"),
    ],
)
def test_memory_that_may_be_meant_is_no_problem(jvmscope, launch, amounts, said):
    jvm = hoard(launch, DEBIAN, ["-XX:MaxDirectMemorySize=1g"], **amounts)
    for kind in KINDS_OF_TARGET if not said else ["live"]:
        answer = jvmscope.json("why", target_of(jvmscope, jvm, kind))
        assert "native memory" in answer["checked"]
        assert [(it["severity"], said in it["summary"]) for it in answer["findings"]] == (
            [("note", True)] if said else []
        )


@pytest.mark.full
@pytest.mark.jdks("8", "17", "25", "openj9")
def test_damaged_cores(jvmscope, launch, jdk):
    flags = ["-XX:NativeMemoryTracking=summary", "-XX:+UseG1GC"] if jdk.is_hotspot else []
    core = hoard(launch, jdk, flags, **planted(jdk) | {"dropped": 70}).core()
    command = ["memory", core, "--json"]
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        mutator = Mutator(jvmscope, core, content, f"memory {jdk.name}")
        sites, undamaged = mutator.reads(command), mutator.answer(command)
        for _ in range(150):
            with mutator.applied(mutator.damage(sites)):
                mutator.try_input(command, undamaged)
    assert not mutator.tally.faults, "\n".join(mutator.tally.faults)
    assert mutator.tally.bites


@pytest.mark.full
def test_why_does_not_walk_a_large_heap(jvmscope, launch):
    jvm = hoard(launch, DEBIAN, ["-Xmx300m"], heap=100_000, collections=1, deflaters=2000)
    (finding,) = jvmscope.json("why", jvm.pid)["findings"]
    assert finding["summary"].startswith("malloc has taken") and not finding["certain"]
    assert finding["next"] == [f"jvmscope memory {jvm.pid}"]
