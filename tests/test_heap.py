"""histo and hprof under each collector and layout, against what the program and its JVM know."""

from collections import Counter

import pytest

from support import heaps, jdks, programs
from support.heap_layouts import params
from support.params import jdk_param
from support.truth import parse_javacore, parse_jstack

QUICK = {
    "8-parallel-usual",
    "11-g1-wide",
    "17-g1-usual",
    "17-shenandoah-usual",
    "21-serial-usual",
    "25-g1-compact",
    "25-z-generational-usual",
    "openj9-gencon-usual",
    "openj9-balanced-wide",
}


def target_as_reported(jvm, source):
    """The request for OpenJ9's dump can start a collection, in which hashed objects grow, once."""
    jvm.ask()
    while True:
        reported = heaps.known_objects(jvm)
        jvm.wait_idle()
        target = jvm.target(source)
        if source == "agent":
            jvm.ask()
        if heaps.known_objects(jvm) == reported:
            return target


def check_known_objects(jvmscope, jvm, source):
    answer = jvmscope.json("histo", target_as_reported(jvm, source))
    assert answer["skipped_bytes"] == 0
    command = " ".join(jvm.process.args)
    if not any(it in command for it in ("Shenandoah", "NUMA")):
        traced = any(it in command for it in ("ZGC", "ConcMarkSweep", "metronome"))
        assert answer["includes_garbage"] != traced
    ours, known = heaps.our_histogram(answer), heaps.known_objects(jvm)
    assert len(known) == 8
    if "-Xgcpolicy:balanced" in jvm.process.args or "-Xgcpolicy:metronome" in jvm.process.args:
        # The elements are kept apart, and the JVM's answer leaves out those that are.
        count, size = ours["[LPopulated$Empty;"]
        elements = 700_003 * (8 if "-Xnocompressedrefs" in jvm.process.args else 4)
        assert count == 1
        assert elements < size < elements + 4096
        del known["[LPopulated$Empty;"]
    assert {name: ours.get(name) for name in known} == known
    return answer


def check_against_own_histogram(jvmscope, jvm):
    heaps.own_histogram(jvm)  # the first attach allocates
    theirs = heaps.own_histogram(jvm)
    jvm.wait_idle()
    answer = jvmscope.json("histo", jvm.pid)
    ours = heaps.our_histogram(answer)
    if not jvm.jdk.is_hotspot:
        # Its answer is made in Java, and multiplies the size of each class's first object.
        known = [name for name in heaps.known_objects(jvm) if "/" not in name]
        assert {it: ours[it][0] for it in known} == {it: theirs[it][0] for it in known}
        return
    # Gaps are filled with these two, which we leave out where they have classes of their own.
    fillers = {"[I", "java.lang.Object"}
    names = {name for name in {*ours, *theirs} - fillers if "Filler" not in name}
    traces = any(it in " ".join(jvm.process.args) for it in ("ZGC", "Shenandoah"))
    if traces or not answer["includes_garbage"]:
        names = set(heaps.known_objects(jvm))
    if traces and not answer["includes_garbage"]:
        # The JVM also counts what only its weak tables hold.
        assert 0.97 < answer["total_count"] / sum(count for count, _ in theirs.values()) < 1.01
    # JDK 8 adds a hash to the name of an anonymous class when first asked for it.
    names = {name for name in names if jvm.jdk.version > 8 or ("/" not in name and name in ours)}
    assert {name: ours.get(name) for name in names} == {name: theirs.get(name) for name in names}


VALUES = {
    "staticLong": str(1 - 2**63),
    "staticDouble": "0.5",
    "staticChar": "x",
    "wide.flag": "true",
    "wide.small": "-7",
    "wide.letter": "€",
    "wide.text": "base €",
    "wide.middling": "-12345",
    "wide.number": "-123456789",
    "wide.large": str(0x123456789ABCDEF),
    "wide.single": "1.5",
    "wide.twice": "-2.25",
    "wide.nothing": "null",
    "primitives.0": "[true, false]",
    "primitives.1": "[-1, 2, 3]",
    "primitives.2": "[a, €]",
    "primitives.3": "[-2, 300]",
    "primitives.4": "[-3, 70000]",
    "primitives.5": f"[-4, {2**40}]",
    "primitives.6": "[1.5]",
    "primitives.7": "[-2.5]",
    "primitives.8": "[]",
    "longArray.300000": "900000",
    "longArray.600000": "1800000",
    "humongous.700001": "null",
    "humongous.700002": "Populated$Empty",
    "head.next.next.id": "19997",
}


def check_dump(jvmscope, jvm, target, dump):
    histogram = heaps.our_histogram(jvmscope.json("histo", target))
    answer = jvmscope.json("hprof", target, "-o", dump)
    assert (answer["skipped_bytes"], answer["file_bytes"]) == (0, dump.stat().st_size)
    captured = "arg$1"
    values = {**VALUES, f"lambda.{captured}": str(41 + (jvm.process.args[-1] == "unload"))}
    facts = heaps.read_dump(dump, *(f"Populated.{path}" for path in values))
    assert facts["dangling"] == []
    assert [value for _, value in facts["value"]] == list(values.values())
    counts = Counter()
    for name, count in facts["class"]:
        counts[name] += int(count)
    plain = {name for name in histogram if name[0] != "[" and "/" not in name} - {"java.lang.Class"}
    assert {it: counts[it] for it in plain} == {it: histogram[it][0] for it in plain}
    assert {name for (name,) in facts["array super"]} == {"java.lang.Object"}
    assert counts["Populated$Odd[]"] == histogram["[LPopulated$Odd;"][0]

    roots = Counter(root[:4] for root in set(map(tuple, facts["root"])))
    assert roots["Java frame", "Populated$InFrame", "holder", "hold"] == 1
    assert roots["Java frame", "Populated$AsOperand", "holder", "hold"] == 1
    assert roots["monitor used", "Populated$Locked", "", ""] == 1
    assert roots["JNI global", "Populated$JniGlobal", "", ""] == 1
    assert roots["JNI local", "Populated$JniLocal", "native", ""] == 50
    assert roots["JNI local", "Populated$JniLocal", "attached", ""] == 20
    system = {name for (name,) in facts["system"]}
    assert "java.lang.String" in system
    assert "Populated" not in system


@pytest.mark.parametrize("jdk, flags", params(quick=QUICK))
def test_counts_and_sizes_are_exact(jvmscope, launch, jdk, flags):
    jvm = heaps.launch_populated(launch, jdk, flags=flags)
    check_known_objects(jvmscope, jvm, "live")
    check_against_own_histogram(jvmscope, jvm)
    if not jdk.is_hotspot:
        check_known_objects(jvmscope, jvm, "agent")
    check_known_objects(jvmscope, jvm, "core")


def is_dumped(jdk, name):
    usual = name.endswith("usual") and (jdk.name in ("8", "25", "openj9") or name[0] in "gz")
    return usual or name in ("g1-wide", "g1-compact", "gencon-wide", "arraylets-wide")


QUICK_DUMPS = {"8-g1-usual", "25-g1-compact", "21-z-usual", "openj9-gencon-usual"}


@pytest.mark.parametrize("jdk, flags", params(is_dumped, quick=QUICK_DUMPS))
def test_visualvm_reads_values_and_roots(jvmscope, launch, jdk, flags):
    jvm = heaps.launch_populated(launch, jdk, flags=flags)
    check_dump(jvmscope, jvm, jvm.core(), jvm.directory / "dump.hprof")


@pytest.mark.jdks("17", "openj9")
@pytest.mark.parametrize("mode", ["interpreted", pytest.param("optimized", marks=pytest.mark.full)])
def test_a_live_jvms_roots_are_found_in_each_kind_of_frame(jvmscope, launch, jdk, mode):
    jvm = heaps.launch_populated(launch, jdk, mode=mode)
    check_dump(jvmscope, jvm, jvm.pid, jvm.directory / "dump.hprof")
    jvm.ask()


def unloads(jdk, name):
    return name in ("g1-usual", "shenandoah-usual", "gencon-usual", "balanced-usual")


@pytest.mark.parametrize(
    "jdk, flags", params(unloads, quick={"17-g1-usual", "21-shenandoah-usual"})
)
def test_dead_objects_of_unloaded_classes_are_passed_over(jvmscope, launch, jdk, flags):
    if "-XX:+UseG1GC" in flags:
        flags = [*flags, "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"]
    jvm = heaps.launch_populated(launch, jdk, "unload", flags=flags)
    answer = check_known_objects(jvmscope, jvm, "live")
    assert not {"Populated$Doomed", "Populated$Base"} & set(heaps.our_histogram(answer))
    check_against_own_histogram(jvmscope, jvm)
    jvm.wait_idle()
    check_dump(jvmscope, jvm, jvm.pid, jvm.directory / "dump.hprof")


@pytest.mark.parametrize(
    "jdk", [jdk_param(jdk, full=jdk.name not in ("17", "openj9")) for jdk in jdks.ALL]
)
def test_a_large_real_program(jvmscope, launch, jdk):
    """Apache Derby. Without an agent, HotSpot also maps archived objects of unloaded classes."""
    class_path = f"{programs.classes('Database')}:/usr/share/java/derby.jar"
    flags = jdk.collector("g1") or ["-Dcom.ibm.tools.attach.enable=no"]
    jvm = launch(jdk, "Database", class_path=class_path, flags=flags)
    jvm.wait_idle()
    if jdk.is_hotspot:
        check_against_own_histogram(jvmscope, jvm)
    own = parse_jstack(jvm.tool("jstack")) if jdk.is_hotspot else parse_javacore(jvm.javacore())
    jvm.wait_idle()
    dump = jvm.directory / "dump.hprof"
    jvmscope.run("hprof", jvm.core(), "-o", dump)
    facts = heaps.read_dump(dump, "Database.STATEMENTS.0")
    assert facts["dangling"] == []
    assert int(facts["references"][0][0]) > 100_000
    assert facts["value"] == [["Database.STATEMENTS.0", "SELECT SUM(n) FROM t"]]
    assert facts["property"][0][1].startswith(str(jdk.home.resolve()))

    def derby(frames):
        return [it.split(":")[0] for it in frames if it.startswith("org.apache.derby")]

    stacks = dict(facts["stack"])
    ours = derby(stacks["SELECT SUM(n) FROM t"].split())
    assert len(ours) > 10
    assert ours in [derby(frames) for frames in own.values()]
