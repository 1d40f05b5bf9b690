"""The pause in which `dap` copies a live JVM, against jstack's"""

import statistics
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.topics.live import longest_pause
from bench.workload import HEAP_MEGABYTES, start_deep
from support.dap import Client
from support.jvm import Jvm, Launcher
from support.product import Product

ROUNDS = 5


def snapshot_pause(product: Product, jvm: Jvm) -> float:
    client = Client(product)
    jvm.ask("watch")
    client.start("attach", pid=jvm.pid)
    jvm.ask("report")
    client.close()
    return int(jvm.facts["longest pause ns"]) / 1e9


def measure(product: Product) -> Iterator[Figure]:
    for megabytes in (HEAP_MEGABYTES, 10 * HEAP_MEGABYTES):
        with Launcher() as launch:
            jvm = start_deep(launch, heap_megabytes=megabytes)
            jstack = [str(jvm.jdk.tool("jstack")), str(jvm.pid)]
            rounds = [
                (snapshot_pause(product, jvm), longest_pause(jvm, jstack)) for _ in range(ROUNDS)
            ]
            ours, theirs = (statistics.median(column) for column in zip(*rounds, strict=True))
            yield time_ratio(f"pause of dap / of jstack, {megabytes} MB heap", ours, theirs)
