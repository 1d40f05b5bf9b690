"""What `run` adds to a JVM with no reports, and to each report"""

import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

from bench.figure import Figure
from bench.measure import Command, medians
from support.jdks import DEBIAN
from support.product import Product
from support.sanitizers import GCC_UBSAN, stacks_in

REPORTS = 64
ALLOWED_MS = 20
ALLOWED_SHARE = 0.02
ALLOWED_REPORT_MS = 50


def cost_with_no_reports(product: Product, name: str, java: Command, rounds: int) -> Figure:
    alone, watched = medians(java, product.command("run", "--", *java), rounds=rounds)
    allowed = max(ALLOWED_MS, alone * 1000 * ALLOWED_SHARE)
    detail = f"{watched * 1000:.1f} ms - {alone * 1000:.1f} ms"
    return Figure(name, (watched - alone) * 1000, "ms", detail, under=allowed)


def report_milliseconds(command: Command, stacks: int) -> list[float]:
    """How long each call that reported took, as the program itself timed it."""
    with tempfile.TemporaryFile("w+") as log:
        facts = subprocess.check_output(command, stderr=log, text=True)
        log.seek(0)
        if (shown := len(stacks_in(log.read()))) != stacks:
            raise RuntimeError(f"{command} showed {shown} of {stacks} stacks")
    return [int(time) / 1e6 for time in re.findall(r'"ns \d+","(\d+)"', facts)]


def measure(product: Product) -> Iterator[Figure]:
    yield cost_with_no_reports(product, "no reports, a short run", GCC_UBSAN.java(DEBIAN), 41)
    busy = GCC_UBSAN.java(DEBIAN, *["warm"] * 30)
    yield cost_with_no_reports(product, "no reports, a longer run", busy, 21)

    java = GCC_UBSAN.java(DEBIAN, "time")
    ours = [report_milliseconds(product.command("run", "--", *java), REPORTS) for _ in range(11)]
    own_stacks = ["env", "UBSAN_OPTIONS=print_stacktrace=1", *java]
    theirs = [report_milliseconds(own_stacks, REPORTS) for _ in range(11)]
    for name, part in (("the first report", slice(1)), ("each later report", slice(1, None))):
        cost, peer = (
            statistics.median(time for times in runs for time in times[part])
            for runs in (ours, theirs)
        )
        detail = f"UBSan's own stack, without Java frames: {peer:.2f} ms"
        yield Figure(name, cost, "ms", detail, under=ALLOWED_REPORT_MS)
