"""`stack` on an OpenJ9 dump of 200 threads, each 100 frames deep, against jdmpview"""

from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians, output_of
from bench.workload import DEPTH, THREADS, require_all_frames, start_deep
from support.jdks import OPENJ9
from support.jvm import Launcher
from support.product import Product


def measure(product: Product) -> Iterator[Figure]:
    if not OPENJ9.installed:
        print(f"  LEFT OUT: no OpenJ9: {OPENJ9.remedy}")
        return
    with Launcher() as launch:
        jvm = start_deep(launch, jdk=OPENJ9)
        core = str(jvm.core())
        commands = jvm.directory / "commands"
        commands.write_text("!threads stack\n")
        jdmpview = [str(OPENJ9.tool("jdmpview")), "-core", core, "-cmdfile", str(commands)]
        if (shown := output_of(jdmpview).count("Deep.descend(")) != THREADS * DEPTH:
            raise RuntimeError(f"jdmpview showed {shown} of {THREADS * DEPTH} frames")
        plain = product.command("stack", core)
        with_locals = product.command("stack", core, "--locals")
        for command in (plain, with_locals):
            require_all_frames(command)

        theirs, ours, ours_with_locals = medians(jdmpview, plain, with_locals, rounds=3)
        yield time_ratio("jdmpview / stack", theirs, ours, at_least=50)
        yield time_ratio("jdmpview / stack --locals", theirs, ours_with_locals)
