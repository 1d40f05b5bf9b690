"""Threads caught at arbitrary instructions of a busy real program."""

import pytest

from support import programs
from support.call_sites import CallSites
from support.jdks import DEBIAN
from support.product import frame_name
from support.sampling import sample_javac, target_percent

pytestmark = pytest.mark.starts_early


def check(outcome, jdk):
    print(f"{outcome.percent:.1f}% of {outcome.samples} samples", *outcome.failures(), sep="\n")
    assert outcome.output_correct
    assert outcome.places > outcome.samples / 4, "the program was not busy"
    assert outcome.calls_checked > outcome.samples * 10
    assert not outcome.silent
    assert outcome.percent >= target_percent(jdk)


@pytest.mark.jdks("17")
def test_a_few_samples(jvmscope, jdk):
    outcome = sample_javac(jvmscope, jdk, 40)
    # One failure in so few can be chance, which only more samples tell.
    if outcome.admitted and not outcome.silent:
        outcome = sample_javac(jvmscope, jdk, 400)
    check(outcome, jdk)


@pytest.mark.full
@pytest.mark.jdks("8", "17", "25", "openj9")
def test_a_thousand_samples(jvmscope, jdk):
    check(sample_javac(jvmscope, jdk, 500 if jdk.machine else 1000), jdk)


def test_the_judge_notices_a_missing_frame(jvmscope, launch):
    thread = jvmscope.thread(launch(DEBIAN, "Frames").pid, "inlined")
    sites = CallSites(DEBIAN, programs.classes("Frames"), ["Frames"])
    assert sites.first_gap(thread) is None
    thread["frames"] = [f for f in thread["frames"] if frame_name(f) != "Frames.middle"]
    assert "Frames.outer is at a call of middle" in sites.first_gap(thread)
