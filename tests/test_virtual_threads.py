import json

import pytest

from support.locking import lock_params
from support.product import (
    NO_ANSWER,
    PARTIAL,
    WHOLE,
    frame_named,
    java_frames,
    locals_of,
    thread_named,
)

pytestmark = pytest.mark.jdks(since=21)
WORKERS = ["root", "executor", "in-a-pool", "in-nested-scopes", "mounted"]


def check_values(thread, exact):
    size = len(thread["name"])
    truth = {
        "number": str(size),
        "text": f'"{thread["name"]}"',
        "fraction": str(size / 4),
        "wide": str(-1 << size),
    }
    shown = locals_of(frame_named(thread, "Virtuals.work"))
    known = {name: it["value"] for name, it in shown.items() if it["status"] in ("live", "entry")}
    assert known == truth if exact else known.items() <= truth.items()


def check_threads(jvmscope, jvm, target, exact=True):
    stack = jvmscope.json("stack", target, "--all", "--locals")
    virtual = {it["name"]: it["state"] for it in stack["threads"] if it["virtual"]}
    assert virtual.keys() == {*jvm.facts, "inner-scope-owner"}
    assert jvm.facts.items() <= virtual.items()
    for name in WORKERS:
        thread = thread_named(stack, name)
        assert ("carrier" in thread) == (name == "mounted")
        assert java_frames(thread)[-1]["method"] == "enter"
        check_values(thread, exact)
    tid = thread_named(stack, "mounted")["carrier"]
    (carrier,) = (it for it in stack["threads"] if it.get("tid") == tid)
    assert java_frames(carrier)[-1]["class"] == "java.util.concurrent.ForkJoinWorkerThread"
    assert not any(frame["class"] == "Virtuals" for frame in java_frames(carrier))


def check_locks(jvmscope, target):
    answer = jvmscope.json("locks", target)
    assert [sorted(it["threads"]) for it in answer["deadlocks"]] == [["cycle-0", "cycle-1"]]
    monitors = [it for it in answer["locks"] if it["class"] == "Virtuals$Monitor"]
    assert sorted((it.get("owner", ""), it["waiters"], it.get("in_wait")) for it in monitors) == [
        ("", [], ["in-wait"]),
        ("cycle-1", ["cycle-0"], None),
    ]


def test_threads_values_and_locks(jvmscope, launch, jdk, mode):
    jvm = launch(jdk, "Virtuals", mode=mode)
    jvm.wait_idle()
    target = jvm.target("core" if mode == "optimized" else "live")
    check_threads(jvmscope, jvm, target, exact=jdk.is_hotspot or mode == "interpreted")
    check_locks(jvmscope, target)


@pytest.mark.parametrize("jdk, flags", lock_params(since=21))
def test_after_a_collection(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Virtuals", "collect", mode="baseline", flags=flags)
    jvm.wait_idle()
    check_threads(jvmscope, jvm, jvm.pid)
    check_locks(jvmscope, jvm.pid)


def test_unmounted_threads_come_only_when_asked_for(jvmscope, launch, jdk):
    pid = launch(jdk, "Virtuals", mode="interpreted").pid
    names = {thread["name"] for thread in jvmscope.json("stack", pid)["threads"]}
    assert names & set(WORKERS) == {"mounted"}
    assert "--all" in jvmscope.run("stack", pid, "--thread", "root", expect=NO_ANSWER).stderr
    index = frame_named(jvmscope.thread(pid, "root", "--all"), "Virtuals.work")["index"]
    printed = jvmscope.json("print", pid, "text", "--thread", "root", "--frame", index)
    assert printed["value"] == '"root"'


def test_carriers_tid_shows_what_runs_on_it(jvmscope, launch, jdk):
    pid = launch(jdk, "Virtuals", mode="interpreted").pid
    tid = jvmscope.thread(pid, "mounted")["carrier"]
    carrier, mounted = jvmscope.json("stack", pid, "--thread", tid)["threads"]
    assert (carrier["tid"], mounted["name"]) == (tid, "mounted")
    frame = jvmscope.json("frame", pid, "--thread", tid, "--frame", 0)["frame"]
    assert frame["sp"] == carrier["frames"][0]["sp"]


def test_untracked_threads_make_the_answer_partial(jvmscope, launch, jdk):
    pid = launch(jdk, "Virtuals", flags=["-Djdk.trackAllThreads=false"]).pid
    stack = jvmscope.json("stack", pid, "--all", expect=PARTIAL)
    assert "trackAllThreads" in " ".join(stack["warnings"])
    names = {thread["name"] for thread in stack["threads"]}
    assert names & set(WORKERS) == set(WORKERS) - {"root"}
    assert not jvmscope.json("locks", pid, expect=PARTIAL)["checked"]
    assert jvmscope.thread(pid, "executor", "--all")["complete"]


def check_partly_frozen(jvmscope, jvm):
    stack = jvmscope.json("stack", jvm.pid, "--all", "--locals", "--thread", "*mounted")
    depth = int(jvm.facts["depth"])
    for name in ("mounted", "unmounted"):
        thread = thread_named(stack, name)
        assert ("carrier" in thread) == (name == "mounted")
        calls = [locals_of(it) for it in java_frames(thread) if it["method"] == "descend"]
        shown = [[call[it].get("value") for it in ("left", "text", "e")] for call in calls[1:]]
        assert shown == [[str(n), f'"{n}"', str(depth - n)] for n in range(1, depth + 1)]
        assert java_frames(thread)[-1]["method"] == "enter"


@pytest.mark.jdks(since=20, vm="hotspot")
@pytest.mark.parametrize("tier", ["interpreted", "optimized"])
def test_frames_frozen_in_several_chunks(jvmscope, launch, jdk, tier):
    flags = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Thawed::milestone"]
    flags.append("-Djdk.trackAllThreads=true")  # the default from JDK 21
    check_partly_frozen(jvmscope, launch(jdk, "Thawed", mode=tier, flags=flags))


@pytest.mark.full
@pytest.mark.parametrize("jdk, flags", lock_params(since=21))
def test_frames_frozen_under_each_collector(jvmscope, launch, jdk, flags):
    check_partly_frozen(jvmscope, launch(jdk, "Thawed", mode="baseline", flags=flags))


@pytest.mark.full
@pytest.mark.jdks(since=21, vm="hotspot")
def test_a_thread_that_is_changing_carriers_is_whole_or_says_so(jvmscope, launch, jdk):
    pid = launch(jdk, "Switching", "yielding", mode="interpreted").pid
    options = ["--all", "--thread", "yielding-*", "--json"]
    whole = 0
    for _ in range(100):
        result = jvmscope.run("stack", pid, *options, expect=(WHOLE, PARTIAL))
        threads = json.loads(result.stdout)["threads"]
        assert len(threads) == 2
        assert result.returncode == (WHOLE if all(it["complete"] for it in threads) else PARTIAL)
        for thread in (it for it in threads if it["complete"]):
            methods = [frame["method"] for frame in java_frames(thread)]
            assert "yieldForEver" in methods
            assert methods[-1] == "enter"
            assert "carrier" in thread or methods[0] in ("yield0", "doYield")
            whole += 1
    assert whole > 100, "most stacks must be whole"


@pytest.mark.jdks(since=25, vm="hotspot")
def test_an_unblocked_thread_without_a_carrier_is_not_in_wait(jvmscope, launch, jdk):
    answer = jvmscope.json("locks", launch(jdk, "Switching", "starved", mode="interpreted").pid)
    (lock,) = (it for it in answer["locks"] if it["class"] == "Switching$Monitor")
    assert (lock.get("owner"), lock["waiters"], lock.get("in_wait")) == (None, ["starved"], None)
