"""No live or entry value is wrong, in random programs that record their own values."""

import pytest

from support import generated, jdks

FRAMES_IN_A_PROGRAM = 2000  # at least, over the three modes


@pytest.fixture(scope="module")
def small_programs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")
    return [generated.build(directory, seed, depth=8, width=2) for seed in (0, 1)]


def assert_none_wrong(tally):
    assert not tally.wrong, f"{len(tally.wrong)} wrong:\n" + "\n".join(tally.wrong[:20])


def test_small_program(jvmscope, small_programs, jdk, mode):
    # Each JVM and each mode meets both programs, one with variable tables and one without.
    program = small_programs[(jdks.ALL.index(jdk) + jdks.MODES.index(mode)) % 2]
    tally = generated.Tally()
    generated.run(jvmscope, program, jdk, mode, tally, threads=12)
    assert_none_wrong(tally)
    counts = tally.counts
    if mode == "interpreted":
        assert counts["interpreted"] == counts["frames"] >= 2 * 12 * 8
        assert counts["live"] > counts["frames"]
    else:
        assert counts["compiled"] and counts["entry"], counts
        assert not jdk.is_hotspot or (counts["inlined"] and counts["live"]), counts


@pytest.mark.full
def test_large_programs(jvmscope, tmp_path, jdk):
    """Ten thousand frames on JDK 17, and other programs on each of the other JVMs."""
    count = 5 if jdk is jdks.DEBIAN else 2
    first_seed = 2 + 5 * jdks.ALL.index(jdk)
    tally = generated.Tally()
    for seed in range(first_seed, first_seed + count):
        program = generated.build(tmp_path, seed)
        for mode in jdks.MODES:
            generated.run(jvmscope, program, jdk, mode, tally, threads=40)
    print(tally.counts)
    assert_none_wrong(tally)
    assert tally.counts["frames"] >= count * FRAMES_IN_A_PROGRAM
    seen = ["interpreted", "compiled", "live", "entry"]
    if jdk.is_hotspot:
        seen += ["inlined", "osr", "deoptimized", "stale", "scalar-replaced"]
    assert all(tally.counts[name] for name in seen), tally.counts


def test_the_check_notices_wrong_values(jvmscope, launch, small_programs):
    program = small_programs[0]
    jvm = launch(jdks.DEBIAN, "Generated", 0, 4, mode="baseline", class_path=program.classes)
    stack = jvmscope.json("stack", jvm.target("live"), "--thread", "chain-*", "--locals")
    spoiled = 0
    for frame in (frame for thread in stack["threads"] for frame in thread["frames"]):
        for local in frame.get("locals", []) if generated.is_generated(frame) else []:
            if local["type"] == "long" and local["status"] in ("live", "entry"):
                local["value"] = str(int(local["value"]) + 1)
                spoiled += 1
    tally = generated.Tally()
    tally.check(stack, jvm.facts, "")
    assert len(tally.wrong) == spoiled > 0
