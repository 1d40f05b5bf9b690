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
ARRAY_FIELDS = [f"J9JavaVM.{it}IndexableHeaderSize" for it in ("contiguous", "discontiguous")]
ARRAY_TYPES = [f"J9IndexableObject{it}Compressed" for it in ("Contiguous", "Discontiguous")]


@pytest.fixture(scope="module", params=jdk_params("openj9"))
def core(request, jvmscope, module_launch):
    path = module_launch(request.param, "Frames", mode="optimized").core()
    with ddr.opened(jvmscope, path, SEED) as opened:
        yield opened


@pytest.fixture(scope="module")
def used(core):
    rows = ROW.findall((ROOT / "src/openj9/layout/layout.def").read_text())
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


@pytest.mark.timeout(1200)  # --full runs the sanitized build 2,000 times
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


def array_headers(core):
    """The sizes in the core's arrays: of a whole one's header, and of a split one's."""
    if ARRAY_FIELDS[0] not in core.entries:
        return [core.entry(name) for name in ARRAY_TYPES]
    return [core.follow(core.vm, name) for name in ARRAY_FIELDS]


def fixed_headers(core, sizes):
    """The blob as it was before 0.39, when only the types gave the sizes."""
    absent = dict.fromkeys(name for name in ARRAY_FIELDS if name in core.entries)
    return absent | dict(zip(ARRAY_TYPES, sizes, strict=True))


def test_headers_of_arrays_come_from_their_types_in_older_releases(jvmscope, core):
    truth = jvmscope.json("histo", core.core)
    with core.with_entries(fixed_headers(core, array_headers(core))):
        assert jvmscope.json("histo", core.core) == truth
        assert jvmscope.json("print", core.core, "java.io.File.separator")["value"] == '"/"'


@pytest.mark.parametrize("fault", ["arrays", "references"])
def test_the_self_check_catches_a_misread(jvmscope, core, fault):
    changes = {
        "arrays": fixed_headers(core, [size + 8 for size in array_headers(core)]),
        "references": fixed_headers(core, array_headers(core))
        | {"J9JavaVM.compressedPointersShift": None}
        | dict.fromkeys({"J9VMThread.compressObjectReferences"} & core.entries.keys()),
    }
    with core.with_entries(UNKNOWN_RELEASE | changes[fault]):
        assert "fails its self-check" in jvmscope.run("stack", core.core, expect=NO_ANSWER).stderr
