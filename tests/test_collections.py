"""Threads that are read while the collector is moving their objects."""

import json

import pytest

from support import jdks
from support.params import jdk_param
from support.product import PARTIAL, WHOLE, java_frames, locals_of

THREADS, DEPTH = 8, 10
QUICK = {(17, "serial", "full"), (17, "g1", "young"), (25, "z-generational", "full")}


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
        assert known.items() <= truth.items()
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
    jvm = launch(jdk, "Collecting", kind, mode="baseline", flags=flags)
    for _ in range(12):
        result = jvmscope.run("stack", jvm.pid, "--locals", "--json", expect=(WHOLE, PARTIAL))
        threads = json.loads(result.stdout)["threads"]
        whole = [check_keeper(it) for it in threads if it["name"].startswith("keeper-")]
        assert whole == [True] * THREADS or result.returncode == PARTIAL
