"""Nothing in HotSpot's tables is trusted: a wrong row gives no crash, and a missing one no 0."""

import json
import mmap
import os
import random
import struct

import pytest

from support import jdks
from support.mutator import Mutator
from support.params import jdk_param
from support.product import NO_ANSWER, PARTIAL, WHOLE, java_frames
from support.tables import Tables, names_in_use

SEED = os.environ.get("JVMSCOPE_SEED", "")
QUICK_ROWS = 24
EDGES = (0, 1, 3, 64, 255, 4096, 2**16, 2**20, 2**31 - 1, 2**31, 2**40, 2**63, -1, -8)
FLAGS = ["UseCompressedOops", "UseCompressedClassPointers", "UseCompactObjectHeaders"]
FLAGS += ["ObjectAlignmentInBytes", "LockingMode", "UseObjectMonitorTable", "ZGenerational"]
FLAGS += ["UseG1GC", "UseZGC", "UseSerialGC", "UseParallelGC", "UseShenandoahGC", "UseNUMA"]
FLAGS += ["UseCompiler", "CodeEntryAlignment", "ClassUnloading", "TieredCompilation"]
INTEGER_TYPES = ["int", "u1", "u2", "bool", "uint", "size_t", "AccessFlags"]

SCENES = [
    jdk_param(jdks.BY_NAME[name], flags, suffix=f"-{collector}", full=not quick)
    for name, collector, extra, quick in (
        ("17", "g1", [], True),
        ("25", "serial", ["-XX:+UseCompactObjectHeaders"], True),
        ("8", "parallel", [], False),
        ("21", "z-generational", [], False),
        ("21", "shenandoah", [], False),
    )
    if (flags := jdks.BY_NAME[name].collector(collector) + extra)
]


def take_tables(launch, jdk, flags):
    return Tables(launch(jdk, "Locking", "calm", mode="baseline", flags=flags))


def rows_to_try(tables, chance, full, *extra):
    of_zgc = [name for name, row in tables.rows.items() if name[0] == "Z" and row.kind != "flag"]
    uses_zgc = tables.read(tables.rows["UseZGC"].value, 1)[0] if "UseZGC" in tables.rows else 0
    names = [*names_in_use(), *FLAGS, *(of_zgc if uses_zgc else []), *extra]
    names = sorted({name for name in names if name in tables.rows})
    return names if full else chance.sample(names, QUICK_ROWS)


def commands(core):
    return [
        ["stack", core, "--locals", "--json"],
        ["histo", core],
        ["hprof", core, "-o", core.with_name("dump"), "--force"],
        ["jit", core, "Locking.main"],
        ["locks", core],
        ["capture", core, "-o", core.with_name("dump"), "--force"],
    ]


def mutate(tables, name, chance):
    row = tables.rows[name]
    near = (row.value + 1, row.value - 1, row.value + 8, row.value - 8, row.value * 2)
    if row.kind in ("static", "flag") and row.value and chance.random() < 0.7:
        size = chance.choice((1, 4, 8))
        try:
            tables.store(name, struct.pack("<Q", chance.choice(EDGES) % 2**64)[:size])
        except LookupError:  # a constant, in a page that the core leaves to the file
            tables.set(name, chance.choice(near))
    else:
        tables.set(name, chance.choice(EDGES + near))


@pytest.mark.parametrize("jdk, flags", SCENES)
def test_wrong_rows_give_no_crash(jvmscope, launch, jdk, flags, full):
    tables = take_tables(launch, jdk, flags)
    chance, every = random.Random(f"{SEED}{jdk.name}{flags}"), commands(tables.core)
    truth = {}
    with tables.core.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as core:
        mutator = Mutator(jvmscope, tables.core, core, "")
        for name in rows_to_try(tables, chance, full, *INTEGER_TYPES):
            for command in chance.sample(every, 3 if full else 1):
                if command[0] not in truth:
                    truth[command[0]] = mutator.answer(command)
                with tables.restored():
                    mutate(tables, name, chance)
                    mutator.try_input(command, truth[command[0]])
    assert not mutator.tally.faults, "\n\n".join(mutator.tally.faults)
    assert mutator.tally.bites > mutator.tally.inputs / 5


def test_impossible_values_are_refused_by_name(jvmscope, launch):
    tables = Tables(launch(jdks.DEBIAN, "Sleeper"))
    for name, value in (
        ("oopDesc::_metadata._klass", 2**31),
        ("oopDesc::_metadata._klass", 0),
        ("Klass::_name", 2**16),
        ("ConstMethod", 0),
        ("PcDesc", 2**40),
        ("OopMapValue::type_bits", 64),
    ):
        with tables.restored():
            tables.set(name, value)
            for command in commands(tables.core)[1:3]:
                said = jvmscope.run(*command, expect=NO_ANSWER).stderr
                assert f"impossible value for {name};" in said


def test_an_impossible_encoding_hides_the_objects(jvmscope, launch):
    tables = Tables(launch(jdks.DEBIAN, "Sleeper"))
    for name, value in (
        ("ObjectAlignmentInBytes", 24),
        ("CompressedOops::_narrow_oop._shift", 32),
        ("CompressedKlassPointers::_narrow_klass._shift", 64),
    ):
        with tables.restored():
            tables.store(name, struct.pack("<I", value))
            said = jvmscope.run("stack", tables.core, expect=PARTIAL)
            assert "how it encodes references is damaged" in said.stderr
            assert "Sleeper.work" in said.stdout


def whole_answers(jvmscope, core):
    """Each is None if it says that it is not whole."""

    def answer(*command):
        result = jvmscope.run(*command, "--json", expect=(WHOLE, NO_ANSWER, PARTIAL))
        return json.loads(result.stdout) if result.returncode == WHOLE else None

    if not (stack := answer("stack", core, "--locals")):
        return [None, None, None]
    locks, histogram = answer("locks", core), answer("histo", core)
    return [
        [(it["name"], it["state"], java_frames(it)) for it in stack["threads"] if java_frames(it)],
        locks and locks["locks"],
        histogram and (histogram["includes_garbage"], histogram["classes"]),
    ]


@pytest.mark.parametrize("jdk, flags", SCENES)
def test_a_missing_row_changes_no_whole_answer(jvmscope, launch, jdk, flags, full):
    tables = take_tables(launch, jdk, flags)
    truth = whole_answers(jvmscope, tables.core)
    assert all(truth)
    wrong, noticed = [], 0
    for name in rows_to_try(tables, random.Random(f"{SEED}{jdk.name}{flags}"), full):
        with tables.restored():
            tables.remove(name)
            answers = whole_answers(jvmscope, tables.core)
        if answers[2] and answers[2][0] != truth[2][0]:
            answers[2] = None  # it says that the heap was traced, not walked
        noticed += not all(answers)
        wrong += [(name, i) for i, answer in enumerate(answers) if answer and answer != truth[i]]
    assert not wrong
    assert noticed
