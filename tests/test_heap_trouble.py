"""histo and hprof on heaps that are damaged, busy or unusual, and the care taken of the file."""

import contextlib
import gzip
import itertools
import json
import os
import pty
import re
import resource
import select
import signal
import stat
import struct
import subprocess
import time
import zlib
from collections import Counter

import pytest

from support import damage, heaps, jdks, namespaces
from support.jvm import wait_for
from support.params import jdk_param
from support.product import NO_ANSWER, PARTIAL, USAGE, WHOLE

ORDERS = 100_000
ORDER = "Crowd$Order"
MEGABYTE = 1 << 20


def start_crowd(launch, jdk=jdks.DEBIAN, flags=("-XX:+UseG1GC",)):
    jvm = launch(jdk, "Crowd", 5 * ORDERS, 500_000, flags=flags)
    jvm.wait_idle()
    return jvm


@pytest.fixture(scope="module")
def core(module_launch):
    return start_crowd(module_launch).core()


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


def orders_in(answer):
    return heaps.our_histogram(answer).get(ORDER, (0, 0))[0]


def test_rows_are_largest_first_and_can_be_chosen(jvmscope, core):
    everything = jvmscope.json("histo", core)
    rows = everything["classes"]
    assert [row["bytes"] for row in rows] == sorted((row["bytes"] for row in rows), reverse=True)
    assert everything["total_bytes"] == sum(row["bytes"] for row in rows)
    limited = jvmscope.json("histo", core, "--limit", 3)
    assert (limited["classes"], limited["total_count"]) == (rows[:3], everything["total_count"])

    def names(pattern):
        return {row["class"] for row in jvmscope.json("histo", core, "--match", pattern)["classes"]}

    assert names("$Order") == names("Cr?wd*") == {ORDER}
    assert names("[J") == {"[J", "[[J"}
    assert names("[J*") == {"[J"}
    text = jvmscope.run("histo", core, "--match", ORDER).stdout
    assert text.splitlines()[1].split() == [str(ORDERS), str(40 * ORDERS), ORDER]
    assert "includes garbage not yet collected" in text


def address_of_an_order(jvmscope, core):
    table = jvmscope.json("print", core, "Crowd.BOOKS.elementData[5].table", "--limit", 32768)
    entry = next(it["address"] for it in table["elements"] if "address" in it)
    return int(jvmscope.json("print", core, f"{entry}.value")["address"], 16)


@pytest.mark.parametrize(
    "jdk, flag",
    [
        jdk_param(jdks.DEBIAN, "-XX:+UseG1GC", suffix="-g1"),
        jdk_param(jdks.DEBIAN, "-XX:+UseSerialGC", suffix="-serial", full=True),
        jdk_param(jdks.BY_NAME["25"], "-XX:+UseZGC", suffix="-z", full=True),
        jdk_param(jdks.OPENJ9, "-Xgcpolicy:optthruput", full=True),
    ],
)
def test_damage_loses_only_what_it_touches(jvmscope, launch, jdk, flag):
    core = start_crowd(launch, jdk, [flag, "-Xmx128m"]).core()
    whole = jvmscope.json("histo", core)
    size = 4096
    damage.overwrite(core, address_of_an_order(jvmscope, core), b"\xa4" * size)
    answer = jvmscope.json("histo", core, expect=PARTIAL)
    assert "skipped" in " ".join(answer["warnings"])
    assert ORDERS - size // 8 <= orders_in(answer) < ORDERS
    # Less than the damage may be skipped: at a region's end, part of it falls on no object.
    assert answer["skipped_bytes"] >= whole["total_bytes"] - answer["total_bytes"] > 0
    assert answer["skipped_bytes"] < MEGABYTE or not answer["includes_garbage"]

    dump = core.parent / "dump.hprof"
    jvmscope.run("hprof", core, "-o", dump, expect=PARTIAL)
    facts = heaps.read_dump(dump, "Crowd.arrays.0.499999")
    assert [ORDER, str(orders_in(answer))] in facts["class"]
    assert facts["value"][0][1] == "500000"


@pytest.mark.parametrize("filling", [b"\0", b"\xa4"], ids=["zeros", "noise"])
def test_objects_of_classes_cut_off_from_their_list_count_as_skipped(jvmscope, launch, filling):
    core = start_crowd(launch).core()
    whole = jvmscope.json("histo", core)
    # A loader's newest class leads its list. This one has no objects, so the heap shows no damage.
    order = next(int(it["address"], 16) for it in whole["classes"] if it["class"] == ORDER)
    harness = next(
        address
        for address in range(order, order + 2048, 8)
        if jvmscope.json("whatis", core, hex(address)).get("class") == "Harness"
    )
    damage.overwrite(core, harness, filling * 256)
    answer = jvmscope.json("histo", core, expect=PARTIAL)
    assert orders_in(answer) == 0
    assert answer["total_bytes"] + answer["skipped_bytes"] >= whole["total_bytes"]


def test_a_core_that_lacks_part_of_the_heap_says_how_much(jvmscope, launch):
    core = start_crowd(launch, flags=["-XX:+UseSerialGC"]).core()
    address = address_of_an_order(jvmscope, core)
    whole = jvmscope.json("histo", core)
    missing = damage.cut_segment(core, address)
    answer = jvmscope.json("histo", core, expect=PARTIAL)
    assert 0 < orders_in(answer) < ORDERS
    assert 0 < answer["skipped_bytes"] <= missing + 4096
    assert answer["total_bytes"] + answer["skipped_bytes"] >= whole["total_bytes"]
    assert "are not in core" in " ".join(answer["warnings"])


@pytest.mark.parametrize(
    "jdk", [jdk_param(jdk, full=jdk.name != "17") for jdk in jdks.ALL if jdk.is_hotspot]
)
def test_g1s_marking_at_any_stage_loses_no_object(jvmscope, launch, jdk):
    flags = ["-XX:+UseG1GC", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"]
    jvm = launch(jdk, "Crowd", 5 * ORDERS, flags=[*flags, "-Dcollect=true"])
    whole = 0
    while whole < 20:
        with jvm.stopped():
            answer = jvmscope.json("histo", jvm.pid, "--match", ORDER, expect=(WHOLE, PARTIAL))
        whole += answer["skipped_bytes"] == 0
        assert orders_in(answer) == ORDERS or answer["skipped_bytes"]
        assert answer["includes_garbage"] or answer["skipped_bytes"]


BUSY = [
    jdk_param(
        jdk, flags, kind, suffix=f"-{name}-{kind}", full=(jdk.name, name) != ("17", "parallel")
    )
    for jdk in (jdks.DEBIAN, jdks.BY_NAME["25"])
    for name in jdks.COLLECTORS
    for kind in ("young", "full")
    if (flags := jdk.collector(name))
] + [
    jdk_param(
        jdks.OPENJ9,
        [f"-Xgcpolicy:{policy}", f"-Xgcthreads{threads}"],
        "young",
        suffix=f"-{policy}-{threads}",
        full=True,
    )
    for policy in ("gencon", "balanced", "optthruput")
    for threads in (1, 2)
]


@pytest.mark.parametrize("jdk, flags, kind", BUSY)
def test_a_collecting_heap_is_exact_or_says_what_was_skipped(jvmscope, launch, jdk, flags, kind):
    jvm = launch(jdk, "Collecting", kind, mode="baseline", flags=flags)
    guards = 8 * 11
    whole = 0
    for attempt in itertools.count():
        if attempt >= 12 and whole:
            break
        assert attempt < 40, "no answer was whole, even between collections"
        # Only a JVM that runs is waited for.
        with jvm.stopped() if attempt < 12 else contextlib.nullcontext():
            result = jvmscope.run("histo", jvm.pid, "--json", expect=(WHOLE, PARTIAL))
        answer = json.loads(result.stdout)
        count = heaps.our_histogram(answer).get("Collecting$Guard", (0, 0))[0]
        assert (result.returncode == PARTIAL) == (answer["skipped_bytes"] > 0), answer["warnings"]
        # Only a compacting collection is sure to have removed the guards of the warm-up.
        keeps_garbage = answer["includes_garbage"] and (
            "Shenandoah" in flags[0] or jdk.vm == "openj9"
        )
        whole += result.returncode == WHOLE
        if result.returncode == WHOLE or count:
            assert count == guards or (count > guards and keeps_garbage), answer["warnings"]


def test_a_dump_in_mid_compaction_skips_every_object(jvmscope, launch):
    jvm = launch(jdks.DEBIAN, "Collecting", "full", flags=["-XX:+UseSerialGC"])
    dump = jvm.directory / "dump.hprof"
    answer = {}

    def caught_compacting():
        with jvm.stopped():
            answer.update(
                jvmscope.json("hprof", jvm.pid, "-o", dump, "--force", expect=(WHOLE, PARTIAL))
            )
        return "compacting the heap, so all" in " ".join(answer["warnings"])

    wait_for(caught_compacting, "a compaction")
    assert (answer["objects"], answer["skipped_bytes"] > MEGABYTE) == (0, True)
    assert b"Collecting$Guard" in dump.read_bytes()


@pytest.mark.parametrize(
    "jdk, flags",
    [
        jdk_param(jdks.BY_NAME["21"], ["-XX:+UseG1GC"], suffix="-g1"),
        jdk_param(jdks.BY_NAME["25"], ["-XX:+UseSerialGC"], suffix="-serial", full=True),
        jdk_param(jdks.BY_NAME["25"], ["-XX:+UseZGC"], suffix="-z", full=True),
        jdk_param(jdks.OPENJ9, [], full=True),
    ],
)
def test_virtual_threads_have_their_chunks_and_roots(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Virtuals", "collect", mode="interpreted", flags=flags)
    if jdk.is_hotspot:
        chunk = "jdk.internal.vm.StackChunk"
        theirs = heaps.own_histogram(jvm)[chunk]
        jvm.wait_idle()
        assert heaps.our_histogram(jvmscope.json("histo", jvm.pid))[chunk] == theirs
    jvm.wait_idle()
    dump = jvm.directory / "dump.hprof"
    jvmscope.run("hprof", jvm.core(), "-o", dump)
    facts = heaps.read_dump(dump)
    assert facts["dangling"] == []
    assert "Virtuals.work" in dict(facts["stack"])["executor"]
    assert ["Java frame", "java.lang.String", "executor", "work"] in [r[:4] for r in facts["root"]]


@pytest.mark.jdks("17")
def test_serials_spare_survivor_space_is_counted_when_in_use(jvmscope, launch, jdk):
    sizes = ["-Xmx32m", "-Xms32m", "-Xmn10m", "-XX:PretenureSizeThreshold=2m"]
    flags = ["-XX:+UseSerialGC", "-XX:TargetSurvivorRatio=100", *sizes]
    jvm = launch(jdk, "Brimful", flags=flags)
    jvm.wait_idle()
    counts = heaps.our_histogram(jvmscope.json("histo", jvm.pid))
    assert counts["[LBrimful$Piece;"][0] == int(jvm.facts["pieces"])
    assert re.search(r"to +space 1024K, +[1-9]", jvm.tool("jcmd", "GC.heap_info"))


@pytest.mark.parametrize(
    "jdk, flags",
    [
        jdk_param(jdks.OPENJ9, []),
        jdk_param(jdks.OPENJ9, ["-Xgcpolicy:metronome", "-Xnocompressedrefs"], full=True),
    ],
)
def test_what_waits_for_openj9s_finalizer_is_no_garbage(jvmscope, launch, jdk, flags):
    jvm = launch(jdk, "Backlog", flags=flags)
    jvm.wait_idle()
    dump = jvm.directory / "dump.hprof"
    jvmscope.run("hprof", jvm.pid, "-o", dump)
    rooted = {(root[1], root[4]) for root in heaps.read_dump(dump)["root"]}
    counts = Counter(name for name, _ in rooted)
    assert [counts[f"Backlog${it}"] for it in ("Stuck", "Waiting", "Cleared")] == [1, 30, 30]


def test_gzip_gives_the_same_dump(jvmscope, core, tmp_path):
    plain = jvmscope.json("hprof", core, "-o", tmp_path / "plain")
    packed = jvmscope.json("hprof", core, "-o", tmp_path / "packed", "--gzip")
    assert packed["file_bytes"] == (tmp_path / "packed").stat().st_size < plain["file_bytes"] / 2
    # MAT seeks by members if the first one's comment says how large they can be.
    rest = (tmp_path / "packed").read_bytes()
    largest = int(re.match(rb"...\x10.{6}HPROF BLOCKSIZE=(\d+)\0", rest, re.DOTALL)[1])
    while rest:
        member = zlib.decompressobj(wbits=31)
        assert 0 < len(member.decompress(rest)) <= largest
        rest = member.unused_data
    (tmp_path / "unpacked").write_bytes(gzip.decompress((tmp_path / "packed").read_bytes()))
    facts = heaps.read_dump(tmp_path / "unpacked", "Crowd.arrays.0.499999")
    assert [ORDER, str(ORDERS)] in facts["class"]
    assert (facts["dangling"], facts["value"][0][1]) == ([], "500000")


def test_a_dump_is_dated_to_the_millisecond(jvmscope, core, tmp_path):
    before = time.time_ns() // 1_000_000
    jvmscope.run("hprof", core, "-o", tmp_path / "dump")
    with (tmp_path / "dump").open("rb") as dump:
        _magic, _id_size, written = struct.unpack(">19sIQ", dump.read(31))
    assert before <= written <= time.time_ns() // 1_000_000


def test_the_file_is_private_and_replaces_none_unasked(jvmscope, core, tmp_path):
    dump = tmp_path / "dump.hprof"
    dump.write_text("precious")
    assert "--force" in jvmscope.run("hprof", core, "-o", dump, expect=NO_ANSWER).stderr
    assert dump.read_text() == "precious"
    jvmscope.run("hprof", core, "-o", dump, "--force", umask=0)
    assert dump.read_bytes().startswith(b"JAVA PROFILE 1.0.2\0")
    assert stat.S_IMODE(dump.stat().st_mode) == 0o600
    (tmp_path / "link").symlink_to(core)
    jvmscope.run("hprof", core, "-o", tmp_path / "link", "--force", expect=NO_ANSWER)
    assert names_in(tmp_path) == ["dump.hprof", "link"]
    jvmscope.run("hprof", core, expect=USAGE)


def test_a_failed_dump_leaves_the_old_file(jvmscope, core, tmp_path):
    dump = tmp_path / "dump.hprof"
    dump.write_text("precious")
    result = jvmscope.run(
        *("hprof", core, "-o", dump, "--force"),
        expect=NO_ANSWER,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MEGABYTE, MEGABYTE)),
    )
    assert "ulimit -f" in result.stderr
    assert (names_in(tmp_path), dump.read_text()) == (["dump.hprof"], "precious")


@namespaces.needed
def test_a_full_disk_is_named(jvmscope, core, tmp_path):
    small_disk = namespaces.after(f"mount -t tmpfs -o size=4m none {tmp_path}")
    command = jvmscope.command("hprof", core, "-o", tmp_path / "dump.hprof")
    listing = ["sh", "-c", f'"$@"; echo $?; ls -A {tmp_path}', "sh"]
    result = subprocess.run(
        [*small_disk, *listing, *command], capture_output=True, text=True, check=True
    )
    assert "the disk is full" in result.stderr
    assert result.stdout == f"{NO_ANSWER}\n"


def test_slow_work_shows_a_bar_on_a_terminal_only(jvmscope, core, tmp_path):
    command = jvmscope.command("hprof", core, "-o", tmp_path / "dump", "--gzip", "--force")
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    ours, theirs = pty.openpty()
    shown = b""
    # On one core the calling thread does all the work, and being stopped makes that slow.
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with subprocess.Popen([*one_core, *command], stdout=subprocess.DEVNULL, stderr=theirs) as child:
        while child.poll() is None or select.select([ours], [], [], 0)[0]:
            if select.select([ours], [], [], 0.01)[0]:
                shown += os.read(ours, 4096)
            elif not shown:
                child.send_signal(signal.SIGSTOP)
                time.sleep(0.2)
                child.send_signal(signal.SIGCONT)
    os.close(ours)
    os.close(theirs)
    assert shown.startswith(b"\rDumping [")
    assert shown.endswith(b"%\x1b[K\r\x1b[K")


@pytest.mark.full
def test_a_dump_of_over_four_gigabytes(jvmscope, launch):
    too_long, long = 540_000_000, 30_000_000
    flags = ["-Xmx6g", "-XX:+UseG1GC"]
    jvm = launch(jdks.DEBIAN, "Crowd", 5 * ORDERS, long, too_long, long + 1, flags=flags)
    jvm.wait_idle()
    dump = jvm.directory / "dump.hprof"
    answer = jvmscope.json("hprof", jvm.pid, "-o", dump, expect=PARTIAL, timeout=600)
    assert dump.stat().st_size > 2**32 + 8 * long
    assert ["4 GB at most" in warning for warning in answer["warnings"]] == [True]
    facts = heaps.read_dump(dump, f"Crowd.arrays.0.{long - 1}", f"Crowd.arrays.2.{long}")
    assert [value for _, value in facts["value"]] == [str(long), str(long + 1)]
    assert (facts["dangling"], [ORDER, str(ORDERS)] in facts["class"]) == ([], True)
