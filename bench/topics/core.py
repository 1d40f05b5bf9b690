"""`stack` on a core of 200 threads, each 100 frames deep, against jhsdb"""

from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians, peak_anonymous_megabytes
from bench.workload import require_all_frames, start_deep
from support.jdks import DEBIAN
from support.jvm import Launcher
from support.product import Product


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        core = str(start_deep(launch).core())
        jhsdb = [str(DEBIAN.tool("jhsdb")), "jstack", "--exe", str(DEBIAN.tool("java"))]
        jhsdb += ["--core", core]
        plain = product.command("stack", core)
        with_locals = product.command("stack", core, "--locals")
        for command in (jhsdb, plain, with_locals):
            require_all_frames(command)

        theirs, ours, ours_with_locals = medians(jhsdb, plain, with_locals, rounds=5)
        yield time_ratio("jhsdb jstack / stack", theirs, ours, at_least=200)
        yield time_ratio("jhsdb jstack / stack --locals", theirs, ours_with_locals)

        peak = max(peak_anonymous_megabytes(plain) for _ in range(5))
        detail = f"jhsdb: {peak_anonymous_megabytes(jhsdb):.0f} MB"
        yield Figure("peak anonymous memory", peak, "MB", detail, under=64)
