"""`jit` on a live JVM, against jcmd"""

import functools
import subprocess
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians
from bench.topics.live import longest_pause
from bench.workload import start_deep
from support.jvm import Launcher
from support.product import Product


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start_deep(launch)
        jcmd = [str(jvm.jdk.tool("jcmd")), str(jvm.pid), "Compiler.queue"]
        jit = product.command("jit", jvm.pid)
        for command in (jcmd, jit):
            if "C2 " not in subprocess.check_output(command, text=True):
                raise RuntimeError(f"{command[0]} does not show the queue of C2")

        theirs, ours = medians(jcmd, jit, rounds=11)
        yield time_ratio("jcmd Compiler.queue / jit", theirs, ours, above=1)
        (pause,) = medians(jit, rounds=11, metric=functools.partial(longest_pause, jvm))
        yield Figure("pause of jit", pause * 1000, "ms")
