"""`retained` on a core of 5 million objects, against the dump and the analyzer that it replaces"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import options
from bench.figure import Figure, time_ratio
from bench.measure import medians, output_of, peak_anonymous_megabytes, seconds
from bench.topics.heap import OBJECTS, dump_seconds, start_crowd
from support.heaps import visualvm_command
from support.jdks import DEBIAN
from support.jvm import Launcher
from support.product import Product

ROUNDS = 3


class Run:
    """Our time and memory on one core."""

    def __init__(self, product: Product, core: Path, objects: int) -> None:
        command = product.command("retained", core)
        subprocess.run(["sync", core], check=True)
        answer = json.loads(output_of([*command, "--json"]))
        if answer["holders"][0]["retained_count"] < 0.95 * objects:
            raise RuntimeError(f"retained missed the holder of {objects} objects")
        self.seconds = medians(command, rounds=ROUNDS)[0]
        self.bytes_each = peak_anonymous_megabytes(command) * 2**20 / answer["reachable_count"]


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start_crowd(launch, OBJECTS)
        dump = jvm.directory / "dump.hprof"
        jcmd = [str(DEBIAN.tool("jcmd")), str(jvm.pid), "GC.heap_dump", str(dump)]
        their_dump = dump_seconds(jcmd, dump, ROUNDS)
        if options.slow_peers:
            output_of(jcmd)
        usual = Run(product, jvm.core(), OBJECTS)
        yield time_ratio("retained / jcmd GC.heap_dump", usual.seconds, their_dump, at_most=2)
        yield Figure("anonymous memory for each object", usual.bytes_each, "B", at_most=40)
        if options.slow_peers:
            theirs = seconds(visualvm_command("BiggestRetainers", dump, 10, flags=["-Xmx6g"]))
            yield time_ratio("VisualVM's library / retained", theirs, usual.seconds, at_least=50)
    for shape in ("list", "array", "dense"):
        with Launcher() as launch:
            jvm = launch(DEBIAN, "Shapes", shape, OBJECTS, flags=["-Xms400m", "-Xmx400m"])
            run = Run(product, jvm.core(), OBJECTS)
            yield time_ratio(f"{shape} / the usual graph", run.seconds, usual.seconds)
            yield Figure(f"{shape}, memory for each object", run.bytes_each, "B")
    with Launcher() as launch:
        large = Run(product, start_crowd(launch, 10 * OBJECTS).core(), 10 * OBJECTS)
        yield time_ratio("ten times the objects", large.seconds, usual.seconds, at_most=11)
        yield Figure("memory for each object, ten times", large.bytes_each, "B", at_most=40)
