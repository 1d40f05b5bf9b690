import collections
import contextlib
import re
import subprocess
import time
from pathlib import Path

import pytest

from support import schema
from support.jdks import DEBIAN
from support.jvm import cpu_seconds, wait_for
from support.product import NO_ANSWER, PARTIAL, USAGE, frame_name, thread_named

PARTS = ("Spinning.large", "Spinning.inC", "Spinning.small")


def spinning(launch, jdk, *threads, **options):
    return launch(jdk, "Spinning", *threads, jni=["spinning"], **options)


def stops(tid):
    """A thread that only computes leaves its CPU of its own accord when it is stopped."""
    status = Path(f"/proc/{tid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s+(\d+)", status, re.MULTILINE)[1])


@contextlib.contextmanager
def sampling(jvmscope, jvm, samples, *arguments):
    """A `top` that runs, and has stopped the thread "steady" that many times."""
    tid = jvmscope.thread(jvm.pid, "steady")["tid"]
    enough = stops(tid) + samples
    command = jvmscope.command("top", jvm.pid, "--seconds", 600, *arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=jvmscope.env) as top:
        try:
            wait_for(lambda: stops(tid) > enough, "samples")
            yield top
        finally:
            top.kill()


def spent(jvm):
    jvm.ask()
    return [int(word) for word in jvm.facts["spent"].split()]


def shares_of(thread):
    counts = collections.Counter()
    for stack in thread["hot"]:
        for name in {frame_name(frame) for frame in stack["frames"]}:
            counts[name] += stack["samples"]
    return {name: 100 * count / thread["samples"] for name, count in counts.items()}


@pytest.mark.full
def test_methods_get_their_shares(jvmscope, launch, jdk):
    """With 1,500 samples, five points are four standard deviations."""
    # The truth is each part's shortest run, so no part may be sampled in slower code.
    at_once = "-Xjit:limit={Spinning*},count=0,optLevel=warm,disableAsyncCompilation"
    jvm = spinning(launch, jdk, "shares", 20, flags=[] if jdk.is_hotspot else [at_once])
    threads = []
    while sum(thread["samples"] for thread in threads) < 1500:
        answer = jvmscope.json("top", jvm.pid, "--seconds", 2, "--rate", 1000)
        threads.append(thread_named(answer, "shares"))
    truth = spent(jvm)
    hot = [stack for thread in threads for stack in thread["hot"]]
    shares = shares_of({"hot": hot, "samples": sum(stack["samples"] for stack in hot)})
    for name, cost in zip(PARTS, truth, strict=True):
        assert shares[name] == pytest.approx(100 * cost / sum(truth), abs=5), name
    in_c = next(stack for stack in hot if frame_name(stack["frames"][0]) == "stir")
    names = [frame_name(frame) for frame in in_c["frames"]]
    assert names[1] == "Java_Spinning_burn" and in_c["complete"]
    assert (
        names.index("Spinning.burn") < names.index("Spinning.inC") < names.index("Spinning.shares")
    )


def test_cpu_by_thread_and_a_folded_file(jvmscope, launch, tmp_path):
    jvm = spinning(launch, DEBIAN, "steady", 20)
    tid = jvmscope.thread(jvm.pid, "steady")["tid"]
    began, before = time.monotonic(), cpu_seconds(tid)
    answer = jvmscope.json("top", jvm.pid, "--seconds", 1, "--folded", folded := tmp_path / "out")
    used, unwatched = cpu_seconds(tid) - before, time.monotonic() - began - answer["seconds"]
    busiest = answer["threads"][0]
    assert (busiest["name"], busiest["tid"]) == ("steady", tid)
    shown = busiest["cpu_percent"] / 100 * answer["seconds"]
    assert max(0, used - unwatched - 0.02) < shown <= used + 0.01
    assert answer["gc_percent"] < 5
    assert not [thread for thread in answer["threads"] if thread["name"].startswith("idle")]

    lines = [line.rpartition(" ") for line in folded.read_text().splitlines()]
    own = {stack: int(count) for stack, _, count in lines if stack.startswith("steady;")}
    assert sum(own.values()) == busiest["samples"]
    assert max(own, key=own.get).endswith(";Spinning.steady;Spinning.work")
    assert "--force" in jvmscope.run("top", jvm.pid, "--folded", folded, expect=NO_ANSWER).stderr
    text = jvmscope.run("top", jvm.pid, "--seconds", 1).stdout
    assert f"{tid}  steady\n" in text and "Spinning.work" in text


def test_the_collectors_share(jvmscope, launch, jdk):
    # On a slow machine, the JIT would still be taking a share of its own.
    jvm = spinning(launch, jdk, "collecting", flags=["-Xint"])
    wait_for(lambda: "System.gc" in jvmscope.run("stack", jvm.pid, expect=range(4)).stdout, "a GC")
    answer = jvmscope.json("top", jvm.pid, "--seconds", 2)
    assert answer["gc_percent"] > 80 and answer["gc_pause_percent"] > 50


def test_threads_that_end_soon_count_in_the_total(jvmscope, launch):
    jvm = spinning(launch, DEBIAN, "fleeting")
    answer = jvmscope.json("top", jvm.pid, "--seconds", 1)
    seen = sum(thread["cpu_percent"] for thread in answer["threads"])
    assert answer["cpu_percent"] == pytest.approx(seen + answer["unseen_cpu_percent"], abs=1)
    assert answer["unseen_cpu_percent"] > seen


def test_a_name_does_not_make_a_collector(jvmscope, launch):
    answer = jvmscope.json("top", spinning(launch, DEBIAN, "impostor").pid, "--seconds", 1)
    assert answer["threads"][0]["name"] == "G1 report" and answer["gc_percent"] < 5


def test_sleeping_threads_are_not_stopped(jvmscope, launch):
    jvm = spinning(launch, DEBIAN, "steady", 3)
    tids = [jvmscope.thread(jvm.pid, f"idle-{n}")["tid"] for n in range(3)]
    wait_for(lambda: {jvm.thread_states()[tid] for tid in tids} == {"S"}, "them to sleep")
    before = [cpu_seconds(tid) for tid in tids]
    jvmscope.run("top", jvm.pid, "--seconds", 1)
    assert [cpu_seconds(tid) for tid in tids] == before


@pytest.mark.release
@pytest.mark.jdks("8", "17", "25", "openj9")
def test_no_write_is_cut_short(jvmscope, launch, jdk, full):
    jvm = spinning(launch, jdk, "writing")
    answer = jvmscope.json("top", jvm.pid, "--seconds", 10 if full else 2)
    jvm.ask()
    assert int(jvm.facts["writes"]) > 10 and jvm.facts["short"] == "0"
    writer = thread_named(answer, "writing")
    assert (
        writer["unstopped_samples"] and shares_of(writer)["sun.nio.ch.SocketChannelImpl.write"] > 20
    )


def test_a_jvm_that_ends_gives_what_there_is(jvmscope, launch):
    jvm = spinning(launch, DEBIAN, "steady")
    with sampling(jvmscope, jvm, 50, "--json") as top:
        jvm.process.kill()
        answer = schema.checked("top", top.communicate(timeout=30)[0])
    assert top.returncode == PARTIAL and "ended after" in answer["warnings"][0]
    assert thread_named(answer, "steady")["samples"]


def test_the_jvm_runs_on_when_top_is_killed(jvmscope, launch):
    jvm = spinning(launch, DEBIAN, "steady")
    for samples in range(20, 200, 20):
        with sampling(jvmscope, jvm, samples, "--rate", 1000) as top:
            top.kill()
        wait_for(lambda: not {"t", "T"} & set(jvm.thread_states().values()), "it to run on")
    rounds = jvm.facts["rounds"]
    jvm.ask()
    assert jvm.facts["rounds"] != rounds


def test_refusals(jvmscope, launch):
    jvm = spinning(launch, DEBIAN, "steady")
    assert "--seconds" in jvmscope.run("top", jvm.pid, "--seconds", 0, expect=USAGE).stderr
    assert "1000 or fewer" in jvmscope.run("top", jvm.pid, "--rate", 1001, expect=USAGE).stderr
    assert "is not running" in jvmscope.run("top", jvm.core(), expect=USAGE).stderr
