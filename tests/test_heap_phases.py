"""A JVM that is stopped inside a full collection, whose own log says in which phase."""

import random
import re
import time

import pytest

from support import jdks
from support.jvm import wait_for
from support.params import jdk_param
from support.product import NO_ANSWER, PARTIAL, WHOLE

LINK = "Spiral$Link"
IN_PLACE = r"Phase [12]|Marking Phase|Summary Phase|Forward$"
ADJUSTING = r"Phase 3|Adjust (Roots|Pointers)"
PHASE = (
    r"GC\(\d+\) (Phase \d|Marking Phase|Summary Phase|Forward\b|Adjust [RP]\w+|Compaction Phase).*"
)


def start(launch, jdk, flags):
    # Every collection compacts, so that objects do move.
    flags = [*flags, "-XX:MarkSweepDeadRatio=0", "-XX:MarkSweepAlwaysCompactCount=1"]
    if jdk.version > 8:
        flags.append("-Xlog:gc+phases*=info:file=gc.log::filecount=0")
    return launch(jdk, "Spiral", flags=flags)


def logged_phase(jvm):
    """The phase whose start is logged and whose end is not, or ""."""
    log = jvm.directory / "gc.log"
    lines = list(re.finditer(PHASE, log.read_text()[-4000:])) if log.exists() else []
    return lines[-1][1] if lines and not lines[-1][0].endswith("ms") else ""


def look(jvmscope, target, links):
    """Whether the graph, and the histogram, could be read. What could must be right."""
    result = jvmscope.run("paths", target, "--class", LINK, expect=(WHOLE, PARTIAL, NO_ANSWER))
    if result.returncode != NO_ANSWER:
        assert result.stdout.startswith(f"{links} of {links}, such as:\n  static Spiral.head ")
    histogram = jvmscope.json("histo", target, "--match", LINK, expect=(WHOLE, PARTIAL))
    assert histogram["total_count"] <= links
    assert histogram["total_count"] == links or histogram["skipped_bytes"]
    return result.returncode != NO_ANSWER, histogram["total_count"] == links


def configurations():
    for jdk in jdks.ALL:
        for name in ("serial", "parallel", "g1"):
            if flags := jdk.collector(name):
                yield jdk_param(jdk, flags, suffix=f"-{name}", full=True)
                if jdk.version >= 25:
                    compact = [*flags, "-XX:+UseCompactObjectHeaders"]
                    yield jdk_param(jdk, compact, suffix=f"-{name}-compact", full=True)


@pytest.mark.parametrize("jdk, flags", list(configurations()))
def test_what_a_phase_allows_is_read_and_nothing_wrong(jvmscope, launch, jdk, flags):
    jvm = start(launch, jdk, flags)
    seen = []
    for _ in range(25):
        time.sleep(random.uniform(0.01, 0.05))
        with jvm.stopped():
            phase = logged_phase(jvm)
            seen.append((phase, *look(jvmscope, jvm.pid, int(jvm.facts["links"]))))
    # A phase is logged just before its record is made, and just after that is closed.
    misses = [it for it in seen if re.match(IN_PLACE, it[0]) and not it[1]]
    if not {"-XX:+UseSerialGC", "-XX:+UseCompactObjectHeaders"} <= set(flags):
        misses += [it for it in seen if re.match(ADJUSTING, it[0]) and not it[2]]
    assert len(misses) <= 2 and any(it[1] for it in seen), seen


@pytest.mark.full
def test_core_in_the_marking_phase_gives_values_and_holders(jvmscope, launch):
    jvm = start(launch, jdks.DEBIAN, ["-XX:+UseSerialGC"])
    cores = []

    def caught_marking():
        with jvm.stopped():
            if logged_phase(jvm) == "Phase 1" and look(jvmscope, jvm.pid, 150_000)[0]:
                cores.append(jvm.gcore())
        return cores

    wait_for(caught_marking, "a marking phase")
    answer = jvmscope.json("retained", cores[0], "Spiral.head", expect=(WHOLE, PARTIAL))
    assert answer["holders"][0]["retained_count"] == int(jvm.facts["links"])
    assert jvmscope.json("print", cores[0], "Spiral.head.next")["class"] == LINK
    for options in ([], ["--redact"]):
        capture = jvm.directory / "capture"
        jvmscope.run("capture", cores[0], "-o", capture, "--force", *options)
        assert "compacting" not in jvmscope.run("stack", capture).stderr
