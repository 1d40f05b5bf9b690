"""Each way to hang is the first problem, and a healthy JVM that looks like it has none."""

import getpass
import mmap
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from support import jdks
from support.findings import KINDS_OF_TARGET, assert_healthy, first_problem, problems, target_of
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.params import jdk_param, jdk_params
from support.paths import PROGRAMS
from support.product import PARTIAL, WHOLE
from support.tables import WORD

TWO_CARRIERS = [f"-Djdk.virtualThreadScheduler.{it}=2" for it in ("parallelism", "maxPoolSize")]


def numbered(name, count):
    return {f"{name}-{number}" for number in range(count)}


def stuck(launch, jdk, *scenarios, **options):
    return launch(jdk, "Stuck", *scenarios, jni=["stuck"], **options)


def cases(table, usual):
    """Every case runs on the `usual` JVMs, and on the others under --full."""
    return pytest.mark.parametrize(
        "jdk, case",
        [
            jdk_param(jdk, case, suffix=f"-{case}", full=jdk.name not in usual)
            for case in table
            for jdk in jdks.ALL
        ],
    )


# The finding, its threads, whether one moment makes it certain, and something that it must say.
HANGS = {
    "classes": ("deadlock", {"user-base", "user-sub"}, True, "class Stuck$Sub"),
    "hook": ("deadlock", {"leaver", "close-hook"}, True, '"close-hook" to end'),
    "loader": ("deadlock", None, True, "the dynamic loader's mutex"),
    "pool": ("pool-starvation", numbered("worker", 4), True, "has 4 tasks queued"),
    "poolOfStages": ("pool-starvation", numbered("worker", 4), True, "CompletableFuture@"),
    "poolOfWrappers": ("pool-starvation", numbered("worker", 4), False, "as wrappers do"),
    "poolOfLatches": ("pool-starvation", numbered("worker", 4), False, "CountDownLatch"),
    "abandoned": ("abandoned-lock", {"hopeful"}, True, '"careless" has ended'),
    "abandonedReadLock": ("abandoned-lock", {"hopeful"}, True, "the read half"),
    "abandonedMutex": ("abandoned-lock", {"hopeful"}, True, "in libstuck.so"),
    "crowd": ("contention", numbered("behind", 60) | {"holder"}, False, "Harness.pause"),
    "exhausted": ("contention", None, False, "58 threads wait in Stuck.borrowConnection"),
    "executors": ("thread-leak", {f"leaked-{n}-0" for n in range(120)}, False, "120 executors"),
    "timers": ("thread-leak", numbered("Timer", 520), False, '"Timer-*"'),
}


@cases(HANGS, usual=["17"])
def test_hangs(jvmscope, launch, jdk, case):
    name, threads, certain, words = HANGS[case]
    jvm = stuck(launch, jdk, case, flags=["-Xss256k"])
    jvm.wait_idle()
    for kind in KINDS_OF_TARGET:
        if case == "poolOfLatches" and kind == "redacted":
            continue  # it has no tasks' fields
        finding = first_problem(jvmscope, target_of(jvmscope, jvm, kind))
        assert finding["id"] == name, kind
        assert threads in (None, set(finding["threads"])), kind
        assert finding["certain"] == (certain or (case, kind) == ("crowd", "live")), kind
        assert words in "\n".join([finding["summary"], *finding["evidence"]]), kind
        if case == "loader":
            assert len(finding["threads"]) == 2 and "scanner" in finding["threads"]


HEALTHY = ["slowClassAndJoin", "busyPools", "idleConsumers", "largePool", "everyWait", "lookAlikes"]


@cases(HEALTHY, usual=["17"])
def test_healthy_and_asleep(jvmscope, launch, jdk, case):
    jvm = stuck(launch, jdk, case, flags=["-Xss256k"])
    jvm.wait_idle()
    for source in "live", "core":
        lacks_counters = (jdk.version, source) == (8, "core")  # the kernel leaves their file out
        answer = jvmscope.json(
            "why", jvm.target(source), expect=PARTIAL if lacks_counters else WHOLE
        )
        assert answer["findings"] == []
        assert {"crash", "waits", "safepoint", "threads"} <= set(answer["checked"])


BUSY = [
    "flowingCrowd",
    "slowlyFlowingCrowd",
    "flowingBorrowers",
    "briefCriticals",
    "fullButCalm",
    "churn",
    "longLoop",
]


@cases(BUSY, usual=["17"])
def test_healthy_and_busy(jvmscope, launch, jdk, case):
    # A nursery that has filled with live objects can stay full, though room was made elsewhere.
    fills = case == "fullButCalm" and not jdk.is_hotspot
    jvm = stuck(launch, jdk, case, flags=["-Xgcpolicy:optthruput"] if fills else [])
    for _ in range(2):
        assert_healthy(jvmscope, jvm.pid)


def test_a_jvm_that_has_just_recovered_from_long_collections(jvmscope, launch):
    """Its counter is edited, as if a large heap had taken a second for each."""
    jvm = stuck(launch, DEBIAN, "fullButCalm", flags=["-XX:+UseG1GC"])
    with Path(f"/tmp/hsperfdata_{getpass.getuser()}/{jvm.pid}").open("r+b") as file:
        counters = mmap.mmap(file.fileno(), 0)

    def place_of(name):
        end = re.search(rb"sun\.gc\.collector\.1\.%b\0" % name, counters).end()
        return -(-end // WORD.size) * WORD.size

    with counters:
        (count,) = WORD.unpack_from(counters, place_of(b"invocations"))
        WORD.pack_into(counters, place_of(b"invocations"), count := count + 5)
        WORD.pack_into(counters, place_of(b"time"), count * 10**9)
    assert_healthy(jvmscope, jvm.pid)
    collections = jvmscope.json("info", jvm.pid, times=True)["collections"]
    assert max(it["seconds"] for it in collections) >= count


@pytest.mark.jdks("8", "17", "openj9")
def test_what_a_time_limit_ends_is_a_note(jvmscope, launch, jdk):
    jvm = stuck(launch, jdk, "passingKnots")
    jvm.wait_idle()
    found = [(it["id"], it["severity"]) for it in jvmscope.json("why", jvm.pid)["findings"]]
    assert found == [("deadlock", "note"), ("pool-starvation", "note")]


def test_a_future_that_may_be_in_a_stuck_fork_join_pool_is_not_called_checked(jvmscope, launch):
    jvm = stuck(launch, DEBIAN, "forkJoinQueue")
    jvm.wait_idle()
    (area,) = jvmscope.json("why", jvm.pid, expect=PARTIAL)["not_checked"]
    assert area["area"] == "waits" and "future" in area["reason"]
    assert jvmscope.json("locks", jvm.pid, expect=PARTIAL)["not_followed"] == ["future"]


@pytest.mark.parametrize("jdk", jdk_params(since=21))
def test_hangs_among_many_virtual_threads(jvmscope, launch, jdk):
    jvm = launch(jdk, "Pinned", "hidden")
    jvm.wait_idle()
    for source in "live", "core":
        cycle, crowd = problems(jvmscope.json("why", jvm.target(source)))
        assert (cycle["id"], set(cycle["threads"])) == ("deadlock", {"asker", "supplier"})
        assert (crowd["id"], set(crowd["threads"])) == ("contention", numbered("borrower", 300))


def after_the_leak(answer):
    """What fills a heap comes first, if the collector left it readable at that moment."""
    found = problems(answer)
    if found and found[0]["id"] == "heap-leak":
        assert "static Stuck.chain" in found.pop(0)["summary"]
    return found


def wait_for_problem(jvmscope, jvm, name):
    def found():
        answer = jvmscope.json("why", jvm.pid, expect=(WHOLE, PARTIAL))
        return [it["id"] for it in after_the_leak(answer)[:1]] == [name]

    wait_for(found, name)


@pytest.mark.jdks(vm="hotspot")
def test_safepoint_stall(jvmscope, launch, jdk):
    jvm = stuck(launch, jdk, "safepoint", mode="optimized", flags=jdk.collector("serial"))
    wait_for_problem(jvmscope, jvm, "safepoint-stall")
    source = (PROGRAMS / "Stuck.java").read_text().splitlines()
    (line,) = (n for n, text in enumerate(source, 1) if text.endswith("// the loop"))
    for kind in "live", "capture", "core":
        finding = first_problem(jvmscope, target_of(jvmscope, jvm, kind))
        assert (finding["id"], finding["threads"]) == ("safepoint-stall", ["cruncher"]), kind
        assert finding["certain"] == (kind == "live")
        assert any(f"loop at Stuck.crunch (Stuck.java:{line})" in it for it in finding["evidence"])


@pytest.mark.jdks("22")
def test_a_safepoint_does_not_hide_a_wait_for_a_class(jvmscope, launch, jdk):
    """On this release, only the VM's own record tells such a wait."""
    options = {"mode": "optimized", "flags": jdk.collector("serial")}
    jvm = stuck(launch, jdk, "slowClassAndJoin", "safepoint", **options)
    wait_for(
        lambda: jvmscope.thread(jvm.pid, "bystander").get("waits_for"), "the safepoint to begin"
    )
    wait = jvmscope.thread(jvm.pid, "behind-slow")["waits_for"]
    assert (wait["kind"], wait["holder"]) == ("class-init", "slow")


def test_critical_region(jvmscope, launch, jdk):
    jvm = stuck(launch, jdk, "critical", flags=jdk.collector("serial") or [])
    wait_for_problem(jvmscope, jvm, "jni-critical")
    for kind in "live", "capture", "core":
        finding = first_problem(jvmscope, target_of(jvmscope, jvm, kind))
        assert (finding["id"], finding["threads"]) == ("jni-critical", ["pinner"]), kind
        assert finding["certain"] == (kind == "live")
        assert any('"allocator" waits for the collector' in it for it in finding["evidence"])


@pytest.mark.jdks("25")
def test_a_critical_region_that_only_pins_is_no_problem(jvmscope, launch, jdk):
    jvm = stuck(launch, jdk, "critical", flags=jdk.collector("g1"))
    time.sleep(1)
    assert_healthy(jvmscope, jvm.pid)


@pytest.mark.parametrize(
    "jdk, flags",
    [
        jdk_param(jdk, flags, suffix=f"-{name}", full=(jdk.name, name) != ("17", "g1"))
        for jdk in jdks.ALL
        for name in jdks.COLLECTORS
        if (flags := jdk.collector(name))
    ]
    + [jdk_param(jdks.OPENJ9, [])],
)
def test_gc_thrash(jvmscope, launch, jdk, flags):
    limitless = (
        ["-XX:-UseGCOverheadLimit"] if jdk.is_hotspot else ["-Xdisableexcessivegc", "-Xdump:none"]
    )
    jvm = stuck(launch, jdk, "thrash", flags=[*flags, *limitless])
    if jdk.version == 11 and "-XX:+UseZGC" in flags:
        (area,) = jvmscope.json("why", jvm.pid, expect=PARTIAL)["not_checked"]
        assert area["area"] == "heap" and "does not count" in area["reason"]
        return
    wait_for_problem(jvmscope, jvm, "gc-thrash")
    if "-XX:+UseSerialGC" in flags and jdk.version > 8:
        time.sleep(3)
        finding = after_the_leak(jvmscope.json("why", jvm.core()))[0]
        assert (finding["id"], finding["certain"]) == ("gc-thrash", False)


def test_collections_that_are_asked_for(jvmscope, launch):
    finding = first_problem(jvmscope, stuck(launch, DEBIAN, "explicitCollections").pid)
    assert (finding["id"], finding["certain"]) == ("gc-thrash", True)
    assert "System.gc()" in finding["summary"]


@pytest.mark.parametrize("case", ["holder", "heir", "latch"])
@pytest.mark.parametrize("jdk", jdk_params(since=21))
def test_pinned_carriers(jvmscope, launch, jdk, case):
    jvm = launch(jdk, "Pinned", case, flags=TWO_CARRIERS)
    jvm.wait_idle()
    assert len(jvmscope.json("locks", jvm.pid)["deadlocks"]) == (case != "latch")
    for kind in "live", "capture", "core":
        finding = first_problem(jvmscope, target_of(jvmscope, jvm, kind))
        assert finding["id"] == "carrier-starvation"
        assert set(finding["threads"]) | {"starved"} == numbered("pinned", 2) | {"starved"}
        assert finding["certain"] == (case != "latch" or kind == "live")
        assert any("pinned by a class's initializer" in it for it in finding["evidence"])


@pytest.mark.parametrize("case", ["nobody-starves", "briefly"])
@pytest.mark.parametrize("jdk", jdk_params(since=21))
def test_pinning_that_does_no_harm(jvmscope, launch, jdk, case):
    jvm = launch(jdk, "Pinned", case, flags=TWO_CARRIERS)
    assert_healthy(jvmscope, jvm.pid)
    assert_healthy(jvmscope, jvm.core())


def test_causes_come_first_and_fit_a_screen(jvmscope, launch):
    jvm = stuck(launch, DEBIAN, "executors", "crowd", "classes")
    jvm.wait_idle()
    answer = jvmscope.json("why", jvm.pid)
    assert [it["id"] for it in answer["findings"]] == ["deadlock", "contention", "thread-leak"]
    lines = jvmscope.run("why", jvm.pid).stdout.splitlines()
    assert lines[0].startswith("Deadlock between ") and lines[0].endswith("(certain)")
    assert lines[-1] == "Checked: crash, waits, safepoint, heap, threads, native memory."
    assert len(lines) < 25


def test_each_next_command_runs_in_a_shell(jvmscope, launch, tmp_path):
    jvm = stuck(launch, DEBIAN, "crowd", "hook")
    jvm.wait_idle()
    jvmscope.run("capture", jvm.pid, "-o", capture := tmp_path / "it's; $(a) capture")
    lines = [line for it in jvmscope.json("why", capture)["findings"] for line in it["next"]]
    assert len(lines) == 4
    for line in lines:
        assert shlex.split(line)[2] == str(capture)
        env = jvmscope.env | {"PATH": str(jvmscope.path.parent)}
        subprocess.run(line, shell=True, check=True, env=env, capture_output=True)


def test_what_cannot_be_checked_is_listed(jvmscope, launch):
    jvm = stuck(launch, DEBIAN, "readHeld", flags=["-XX:-UsePerfData"])
    jvm.wait_idle()
    answer = jvmscope.json("why", jvm.pid, expect=PARTIAL)
    reasons = {it["area"]: it["reason"] for it in answer["not_checked"]}
    assert "native-mutex" in reasons.pop("waits") and "UsePerfData" in reasons.pop("heap")
    assert not reasons and not answer["findings"]
    text = jvmscope.run("locks", jvm.pid, expect=PARTIAL).stdout
    assert "No deadlock" not in text and "could be followed (native-mutex)" in text


def test_a_stopped_jvm_is_looked_at_once(jvmscope, launch):
    jvm = stuck(launch, DEBIAN, "crowd")
    jvm.wait_idle()
    with jvm.stopped():
        assert not first_problem(jvmscope, jvm.pid)["certain"]


@pytest.mark.kernel_core
def test_a_crash_is_a_problem(jvmscope, launch):
    jvm = launch(DEBIAN, "Crasher", "fault", jni=["crasher"])
    jvm.resume()
    finding = first_problem(jvmscope, core := jvm.crash_core())
    assert (finding["id"], finding["summary"]) == (
        "crash",
        f"The JVM crashed with SIGSEGV: {jvmscope.json('crash', core)['description']}",
    )
