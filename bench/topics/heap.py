"""`histo` and `hprof` on a core of 5 million objects, against jcmd on the same JVM, live"""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import options
from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, output_of, peak_anonymous_megabytes, seconds
from support.jdks import DEBIAN
from support.jvm import Jvm, Launcher
from support.product import Product

OBJECTS = 5_000_000
ROUNDS = 5


def start_crowd(launch: Launcher, objects: int) -> Jvm:
    heap = f"{objects // 15_000}m"
    jvm = launch(DEBIAN, "Crowd", objects, flags=[f"-Xms{heap}", f"-Xmx{heap}", "-XX:+UseG1GC"])
    jvm.wait_idle()
    return jvm


def require_all_objects(product: Product, core: Path, objects: int) -> int:
    """Gives their bytes. This also warms the page cache."""
    answer = json.loads(output_of(product.command("histo", core, "--json")))
    if answer["total_count"] < objects:
        raise RuntimeError(f"histo counted {answer['total_count']} of {objects} objects")
    return int(answer["total_bytes"])


def dump_seconds(command: Command, dump: Path, rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        times.append(seconds(command))
        dump.unlink()
    return statistics.median(times)


def plain_copy(file: Path, output: Path, size: int) -> Command:
    return ["dd", f"if={file}", f"of={output}", "bs=256K", f"count={size}B", "status=none"]


def jhsdb_figures(core: Path, dump: Path, histo: float, hprof: float) -> Iterator[Figure]:
    jmap: Command = [DEBIAN.tool("jhsdb"), "jmap", "--exe", DEBIAN.tool("java"), "--core", core]
    yield time_ratio("jhsdb jmap --histo / histo", seconds([*jmap, "--histo"]), histo, 200)
    theirs = dump_seconds([*jmap, "--binaryheap", "--dumpfile", dump], dump, rounds=1)
    yield time_ratio("jhsdb jmap --binaryheap / hprof", theirs, hprof, 200)


class Run:
    """Our times and memory on one core."""

    def __init__(self, product: Product, core: Path, objects: int) -> None:
        dump = core.parent / "dump.hprof"
        histo, hprof = product.command("histo", core), product.command("hprof", core, "-o", dump)
        subprocess.run(["sync", core], check=True)
        self.heap_bytes = require_all_objects(product, core, objects)
        self.histo = medians(histo, rounds=ROUNDS)[0]
        self.hprof = dump_seconds(hprof, dump)
        self.megabytes = max(peak_anonymous_megabytes(histo), peak_anonymous_megabytes(hprof))
        dump_bytes = dump.stat().st_size
        dump.unlink()
        self.copy = dump_seconds(plain_copy(core, dump, dump_bytes), dump)


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start_crowd(launch, OBJECTS)
        dump = jvm.directory / "dump.hprof"
        jcmd = [str(DEBIAN.tool("jcmd")), str(jvm.pid)]
        their_histo = medians([*jcmd, "GC.class_histogram", "-all"], rounds=ROUNDS)[0]
        their_hprof = dump_seconds([*jcmd, "GC.heap_dump", "-all", dump], dump)
        core = jvm.core()
        usual = Run(product, core, OBJECTS)
        yield time_ratio("jcmd GC.class_histogram / histo", their_histo, usual.histo, at_least=1)
        yield time_ratio("jcmd GC.heap_dump / hprof", their_hprof, usual.hprof, at_least=1)
        read = medians(plain_copy(core, Path(os.devnull), usual.heap_bytes), rounds=ROUNDS)[0]
        yield time_ratio("histo / a plain read", usual.histo, read)
        yield time_ratio("hprof / a plain copy", usual.hprof, usual.copy)
        yield Figure("peak anonymous memory", usual.megabytes, "MB", under=256)
        if options.slow_peers:
            yield from jhsdb_figures(core, dump, usual.histo, usual.hprof)
    with Launcher() as launch:
        large = Run(product, start_crowd(launch, 10 * OBJECTS).core(), 10 * OBJECTS)
        yield time_ratio("histo, ten times the objects", large.histo, usual.histo, at_most=11)
        yield time_ratio("hprof, ten times the objects", large.hprof, usual.hprof, at_most=11)
        yield time_ratio("a plain copy, ten times the bytes", large.copy, usual.copy)
        yield Figure("peak anonymous memory, ten times", large.megabytes, "MB", under=256)
