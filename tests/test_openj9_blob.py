"""OpenJ9's DDR blob is the target's word too: each entry that is used is changed here."""

import os
import re

import pytest

from support import ddr
from support.params import jdk_params
from support.paths import ROOT
from support.product import NO_ANSWER

SEED = os.environ.get("JVMSCOPE_SEED", "")
ROW = re.compile(r"^\w+\(\w+, (\w+)(?:, (\w+))?\)$", re.MULTILINE)
ARRAY_HEADER = "J9JavaVM.contiguousIndexableHeaderSize"


@pytest.fixture(scope="module", params=jdk_params("openj9"))
def core(request, jvmscope, module_launch):
    path = module_launch(request.param, "Frames", mode="optimized").core()
    with ddr.opened(jvmscope, path, SEED) as opened:
        yield opened


@pytest.fixture(scope="module")
def used(core):
    rows = ROW.findall((ROOT / "src/openj9/layout.def").read_text())
    names = sorted({".".join(filter(None, row)) for row in rows} & core.entries.keys())
    assert len(names) > len(rows) * 3 // 4
    return names


def test_a_huge_value_is_refused_by_name(jvmscope, core, used, full):
    for name in used if full else core.chance.sample(used, 20):
        with core.with_entries({name: 2**40 if name in core.constants else 2**31}):
            said = jvmscope.run("histo", core.core, expect=NO_ANSWER).stderr
        assert "DDR blob" in said
        assert name in said


def nearby_value(core, used, name):
    """Most of these are within the bounds, and so reach the decoders."""
    old, chance = core.entry(name), core.chance
    if name in core.constants:
        return chance.choice((1 << chance.randrange(32), chance.randrange(256), 2**32 - 1, None))
    if "." not in name:
        return chance.choice((1, old - 1, old + 1, old * 2, 1024))
    owner = name.split(".")[0]
    peer = chance.choice([it for it in used if it.startswith(f"{owner}.")])
    return chance.choice((0, core.entry(peer), chance.randrange(core.entry(owner)), None))


def test_no_value_breaks_a_command(core, used, full):
    output = ("-o", core.core.with_name("output"), "--force")
    commands = [
        ["stack", core.core, "--locals", "--json"],
        ["locks", core.core, "--json"],
        ["info", core.core, "--flags", "--properties"],
        ["jit", core.core, "Frames.outer"],
        ["disasm", core.core, "Frames.outer"],
        ["histo", core.core],
        ["hprof", core.core, *output],
        ["capture", core.core, *output],
    ]
    undamaged = [core.answer(command) for command in commands]
    for index in range(2000 if full else 40):
        names = core.chance.sample(used, core.chance.choice((1, 2, 4, 8)))
        with core.with_entries({name: nearby_value(core, used, name) for name in names}):
            core.try_input(commands[index % len(commands)], undamaged[index % len(commands)])
    assert not core.tally.faults, "\n".join(core.tally.faults)
    assert core.tally.bites > core.tally.inputs // 5


UNKNOWN_RELEASE = {"J9JavaVM.systemProperties": None}


def test_an_unknown_release_passes_the_self_check(jvmscope, core):
    with core.with_entries(UNKNOWN_RELEASE):
        (warning,) = jvmscope.json("stack", core.core)["warnings"]
    assert "never tested" in warning
    assert "self-check passed" in warning


def test_a_release_before_0_39_is_refused(jvmscope, core):
    with core.with_entries({ARRAY_HEADER: None}):
        assert "older than 0.39" in jvmscope.run("stack", core.core, expect=NO_ANSWER).stderr


@pytest.mark.parametrize("fault", ["arrays", "references"])
def test_the_self_check_catches_a_misread(jvmscope, core, fault):
    """Headers of 16 bytes are possible with either width, and are not those of this core."""
    full_width = ["J9JavaVM.compressedPointersShift", "J9VMThread.compressObjectReferences"]
    changes = dict.fromkeys(core.entries.keys() & full_width) if fault == "references" else {}
    assert core.follow(core.vm, ARRAY_HEADER) == 8
    with core.with_entries(UNKNOWN_RELEASE | changes), core.with_field(core.vm, ARRAY_HEADER, 16):
        assert "fails its self-check" in jvmscope.run("stack", core.core, expect=NO_ANSWER).stderr
