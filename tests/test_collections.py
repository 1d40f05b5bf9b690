"""Threads that are read while the collector is moving their objects."""

import json

import pytest

from support import jdks
from support.params import jdk_param
from support.product import PARTIAL, WHOLE, java_frames, locals_of

THREADS, DEPTH = 8, 10
QUICK = {(17, "serial", "full"), (17, "g1", "young"), (25, "z-generational", "full")}
OPENJ9_FLAGS = (
    "-Xgcpolicy:optthruput",
    "-Xgcpolicy:gencon",
    "-Xgcpolicy:balanced",
    "-Xgc:concurrentScavenge",
)


def check_keeper(thread):
    """Whether all of it could be read. What could must be right."""
    calls = [frame for frame in java_frames(thread) if frame["method"] == "descend"]
    assert len(calls) == DEPTH + 1
    whole = True
    for left, call in enumerate(calls):
        name = thread["name"]
        truth = {"owner": f'"{name}"', "text": f'"{name}{left}"', "boxed": str(1000 + left)}
        shown = locals_of(call)
        assert shown["left"]["value"] == str(left)
        known = {it: shown[it]["value"] for it in truth if shown[it]["status"] != "unreadable"}
        assert known == {it: truth[it] for it in known}
        (lock,) = call["locks"]
        assert lock["state"] == "locked"
        assert lock.get("class", "Collecting$Guard") == "Collecting$Guard"
        whole &= known == truth
    return whole


@pytest.mark.parametrize(
    "jdk, flags, kind",
    [
        jdk_param(
            jdk, flags, kind, suffix=f"-{name}-{kind}", full=(jdk.version, name, kind) not in QUICK
        )
        for jdk in jdks.ALL
        for name in jdks.COLLECTORS
        for kind in ("full", "young")
        if (flags := jdk.collector(name))
    ],
)
def test_values_are_right_or_unreadable(jvmscope, launch, jdk, flags, kind):
    check_samples(jvmscope, launch(jdk, "Collecting", kind, mode="baseline", flags=flags))


@pytest.mark.parametrize(
    "jdk, flag, kind",
    [
        jdk_param(jdks.OPENJ9, flag, kind, suffix=f"{flag}-{kind}", full=flag != OPENJ9_FLAGS[0])
        for flag in OPENJ9_FLAGS
        for kind in ("full", "young")
    ],
)
def test_openj9s_values_are_right_or_unreadable(jvmscope, launch, jdk, flag, kind):
    flags = [flag, "-Xcompactexplicitgc"]
    check_samples(jvmscope, launch(jdk, "Collecting", kind, mode="interpreted", flags=flags))


def is_sample_whole(jvmscope, jvm):
    result = jvmscope.run("stack", jvm.pid, "--locals", "--json", expect=(WHOLE, PARTIAL))
    threads = json.loads(result.stdout)["threads"]
    whole = [check_keeper(it) for it in threads if it["name"].startswith("keeper-")]
    assert whole == [True] * THREADS or result.returncode == PARTIAL
    return whole == [True] * THREADS


def check_samples(jvmscope, jvm):
    """A stopped JVM is read in mid-collection. A running one is waited for."""
    for _ in range(12):
        with jvm.stopped():
            is_sample_whole(jvmscope, jvm)
    assert any(is_sample_whole(jvmscope, jvm) for _ in range(20))
