"""`stack` on the same JVM live, against jstack"""

import functools
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, seconds
from bench.workload import require_all_frames, start_deep
from support.jvm import Jvm, Launcher
from support.product import Product


def longest_pause(jvm: Jvm, command: Command) -> float:
    jvm.ask("watch")
    seconds(command)
    jvm.ask("report")
    return int(jvm.facts["longest pause ns"]) / 1e9


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start_deep(launch)
        jstack = [str(jvm.jdk.tool("jstack")), str(jvm.pid)]
        stack = product.command("stack", jvm.pid)
        require_all_frames(jstack)
        require_all_frames(stack)

        theirs, ours = medians(jstack, stack, rounds=11)
        yield time_ratio("jstack / stack", theirs, ours, at_least=1)

        pause = functools.partial(longest_pause, jvm)
        theirs, ours, noise = medians(jstack, stack, ["sleep", "0.1"], rounds=11, metric=pause)
        yield time_ratio("pause of stack / pause of jstack", ours, theirs, at_most=2)
        yield Figure("longest pause with no tool attached", noise * 1000, "ms")
