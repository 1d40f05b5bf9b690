"""`stack` on the same JVM live, against jstack"""

import functools
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, seconds
from bench.workload import HEAP_MEGABYTES, THREADS, require_all_frames, start_deep
from support.jvm import Jvm, Launcher
from support.product import Product

MANY_THREADS = 4000


def longest_pause(jvm: Jvm, command: Command) -> float:
    jvm.ask("watch")
    seconds(command)
    jvm.ask("report")
    return int(jvm.facts["longest pause ns"]) / 1e9


def compare(product: Product, threads: int) -> Iterator[Figure]:
    many = threads == MANY_THREADS
    with Launcher() as launch:
        jvm = start_deep(launch, heap_megabytes=256 if many else HEAP_MEGABYTES, threads=threads)
        jstack = [str(jvm.jdk.tool("jstack")), str(jvm.pid)]
        stack = product.command("stack", jvm.pid)
        require_all_frames(jstack, threads=threads)
        require_all_frames(stack, threads=threads)

        theirs, ours = medians(jstack, stack, rounds=11)
        yield time_ratio(f"jstack / stack, {threads} threads", theirs, ours, at_least=2)

        pause = functools.partial(longest_pause, jvm)
        theirs, ours, noise = medians(jstack, stack, ["sleep", "0.1"], rounds=11, metric=pause)
        name = f"pause of stack / of jstack, {threads} threads"
        yield time_ratio(name, ours, theirs, under=None if many else 1)
        yield Figure("longest pause with no tool attached", noise * 1000, "ms")


def measure(product: Product) -> Iterator[Figure]:
    yield from compare(product, THREADS)
    yield from compare(product, MANY_THREADS)
