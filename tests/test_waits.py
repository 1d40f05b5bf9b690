"""What each thread waits for, and the one graph of those waits."""

import re
from pathlib import Path

import pytest

from support import damage, jdks
from support.findings import problems, target_of
from support.jdks import DEBIAN
from support.jvm import cpu_seconds
from support.params import jdk_param
from support.product import USAGE, thread_named

MANY_CARRIERS = ["-Djdk.virtualThreadScheduler.parallelism=32"]
RINGS = 16


def check_tangle(jvmscope, target, facts):
    cycles = [value.split() for name, value in facts.items() if name.startswith("cycle ")]

    def from_first(cycle):
        return [*cycle[cycle.index(min(cycle)) :], *cycle[: cycle.index(min(cycle))]]

    answer = jvmscope.json("locks", target)
    assert sorted(from_first(it["threads"]) for it in answer["deadlocks"]) == sorted(cycles)
    assert answer["checked"] and not answer["not_followed"]
    listed = {lock["address"] for lock in answer["locks"]}
    assert all(set(cycle["locks"]) <= listed for cycle in answer["deadlocks"])
    found = problems(jvmscope.json("why", target))
    assert sorted(from_first(it["threads"]) for it in found) == sorted(cycles)
    for finding in found:
        assert finding["id"] == "deadlock"
        assert finding["certain"] != any("COMPLETABLE" in name for name in finding["threads"])


@pytest.mark.parametrize(
    "jdk, seed, mode",
    [
        jdk_param(jdk, seed, mode, suffix=f"-seed{seed}", full=seed > 1)
        for jdk in jdks.ALL
        for seed, mode in enumerate([None, "interpreted", "optimized", None], 1)
    ],
)
def test_no_cycle_is_missed_and_none_invented(jvmscope, launch, jdk, seed, mode):
    seed = seed * 100 + jdk.version
    jvm = launch(jdk, "Tangle", seed, RINGS, jni=["stuck"], mode=mode, flags=MANY_CARRIERS)
    jvm.wait_idle()
    assert len(jvm.facts) == RINGS
    for kind in "live", "capture", "core":
        check_tangle(jvmscope, target_of(jvmscope, jvm, kind), jvm.facts)


def expected_waits(jvm):
    peer = rf"I/O: \w+ on descriptor \d+, peer 127\.0\.0\.1:{jvm.facts['port']}"
    return {
        "slow": ("sleep", "a sleep to end", None),
        "behind-slow": ("class-init", r"class Stuck\$Slow", "slow"),
        "joiner": ("join", '"slow" to end', "slow"),
        "robust": ("native-mutex", r"the mutex at 0x\w+ in libstuck.so", "robust-holder"),
        "inheriting": ("native-mutex", "the mutex at .*", "inheriting-holder"),
        "reader": ("native-mutex", "the read-write lock at .*", "reader-holder"),
        "semaphore": ("park", "a native condition or semaphore .*", None),
        "latch": ("park", r"java.util.concurrent.CountDownLatch\$Sync@0x\w+", None),
        "future": ("future", r"the result of java.util.concurrent.FutureTask@0x\w+", "runner-0"),
        "notify": ("monitor", r"a notify\(\) on \[I@0x\w+", None),
        "socket": ("io", peer, None),
        "timed-socket": ("io", peer, None),
        "channel": ("io", peer, None),
        "acceptor": ("io", rf"I/O: .*, listening on 127\.0\.0\.1:{jvm.facts['idle port']}", None),
        "selector": ("io", "I/O: epoll_wait.*", None),
        "file": ("io", r"I/O: read on descriptor \d+, .*fifo", None),
    }


def test_threads_say_what_they_wait_for(jvmscope, launch, jdk):
    jvm = launch(jdk, "Stuck", "everyWait", jni=["stuck"])
    jvm.wait_idle()
    for kind in "live", "live", "capture", "core":  # a stop renames the calls that have a limit
        stack = jvmscope.json("stack", target_of(jvmscope, jvm, kind))
        for name, (wait_kind, description, holder) in expected_waits(jvm).items():
            if name == "file" and jdk.machine:
                continue  # a guest's shared folder has no FIFOs
            wait = thread_named(stack, name)["waits_for"]
            assert (wait["kind"], wait.get("holder")) == (wait_kind, holder), (kind, name)
            assert re.fullmatch(description, wait["description"]), (kind, name)
        assert thread_named(stack, "slow")["daemon"] and not thread_named(stack, "main")["daemon"]
        if jdk.is_hotspot:
            assert "waits_for" not in thread_named(stack, "Signal Dispatcher")


def test_waits_in_text(jvmscope, launch):
    jvm = launch(DEBIAN, "Stuck", "everyWait", "crowd", jni=["stuck"])
    jvm.wait_idle()
    lines = jvmscope.run("stack", jvm.pid, "--thread", "behind-slow").stdout.splitlines()
    assert lines[0].endswith("RUNNABLE, daemon")
    assert lines[1] == '  waits for class Stuck$Slow, being initialized by "slow"'
    text = jvmscope.run("locks", jvm.pid).stdout
    assert text.startswith('60 threads wait behind "holder"') and text.endswith("No deadlock.\n")
    assert text.index("wanted by") < text.index("Nobody waits") < text.rindex("in wait()")


@pytest.mark.kernel_core
def test_cpu_time_is_the_kernels(jvmscope, launch):
    jvm = launch(DEBIAN, "Spinning", "steady", jni=["spinning"])
    tid = jvmscope.thread(jvm.pid, "steady")["tid"]

    def shown(target):
        return thread_named(jvmscope.json("stack", target, times=True), "steady")["cpu_seconds"]

    for kind in "live", "capture":
        before = cpu_seconds(tid)
        assert before - 0.02 <= shown(target_of(jvmscope, jvm, kind)) <= cpu_seconds(tid) + 0.001
    # A core has the clock ticks that hit the thread, which stray from the scheduler's sum.
    core = Path(jvm.target("core"))
    assert 0 < shown(core) == pytest.approx(damage.recorded_cpu_seconds(core, tid), abs=0.001)


@pytest.mark.jdks(since=21)
def test_virtual_threads_are_counted_grouped_and_joined(jvmscope, launch, jdk):
    jvm = launch(jdk, "Pinned", "many")
    jvm.wait_idle()
    for kind in "live", "capture", "core":
        target = target_of(jvmscope, jvm, kind)
        count = sum(it["virtual"] for it in jvmscope.json("stack", target, "--all")["threads"])
        assert jvmscope.json("stack", target)["unmounted_count"] == count >= 301  # and pollers
        assert (
            f"{count} unmounted virtual threads are left out"
            in jvmscope.run("stack", target).stdout
        )
        joiners, *others = jvmscope.json("stack", target, "--group")["groups"]
        assert joiners["threads"] == [f"joiner-{n}" for n in range(300)]
        assert (joiners["waits_for"]["kind"], joiners["waits_for"]["holder"]) == ("join", "reader")
        (reader,) = (group for group in others if group["threads"] == ["reader"])
        assert reader["waiters"] == 300
        assert reader["waits_for"]["description"].endswith(f"peer 127.0.0.1:{jvm.facts['port']}")
        assert not jvmscope.json("why", target)["findings"]


def test_groups_hold_every_thread_once(jvmscope, launch, jdk):
    jvm = launch(jdk, "Stuck", "crowd", "executors", jni=["stuck"])
    jvm.wait_idle()
    core = jvm.core()
    stack = jvmscope.json("stack", core)
    assert stack["unmounted_count"] == 0
    groups = jvmscope.json("stack", core, "--group")["groups"]
    assert [group["count"] for group in groups[:2]] == [120, 60]
    grouped = [name for group in groups for name in group["threads"]]
    assert sorted(grouped) == sorted(thread["name"] for thread in stack["threads"])
    assert "@" not in groups[0]["waits_for"]["description"]  # each has a queue of its own
    assert groups[1]["waits_for"] == thread_named(stack, "behind-7")["waits_for"]

    def places(frames):
        return [
            (it["class"], it["method"], it.get("line"))
            for it in frames
            if it.get("hidden") is False
        ]

    for group in groups[:2]:
        for name in group["threads"]:
            assert places(thread_named(stack, name)["frames"]) == places(group["frames"])
    text = jvmscope.run("stack", core, "--group").stdout
    assert '1 thread TIMED_WAITING: "holder"; 60 wait for it' in text and text.count("\n") < 60


@pytest.mark.parametrize(
    "options",
    [("--group", "--locals"), ("--format", "xml"), ("--format", "jstack", "--json")],
    ids=" ".join,
)
def test_options_that_do_not_go_together(jvmscope, options):
    assert options[0] in jvmscope.run("stack", "core", *options, expect=USAGE).stderr


def test_counters_are_the_jvms_own(jvmscope, launch, jdk):
    jvm = launch(jdk, "Counted")
    for kind in "live", "capture", "core":
        info = jvmscope.json("info", target_of(jvmscope, jvm, kind), times=True)
        if "counters_missing_because" in info:
            assert (jdk.version, kind) == (8, "core")  # the kernel leaves their file out
            continue
        assert sum(it["count"] for it in info["collections"]) >= int(jvm.facts["collections"]) >= 3
        assert info["heap_max_bytes"] == 64 << 20
        assert 20 << 20 <= info["heap_used_bytes"] <= 30 << 20
        if "uptime_seconds" in info or kind == "live":
            assert -1.1 < info["uptime_seconds"] - int(jvm.facts["uptime"]) / 1000 < 60
