"""`stack` on a compressed core, against unpacking it by hand first"""

import shlex
import subprocess
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians
from bench.workload import require_all_frames, start_deep
from support.jvm import Launcher
from support.product import Product


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        core = start_deep(launch).core()
        packed, plain = core.with_name("packed"), core.with_name("plain")
        subprocess.run(["zstd", "-q", "--rm", core, "-o", packed], check=True)
        ours = product.command("stack", packed)
        require_all_frames(ours)
        steps = [
            ["zstd", "-qd", str(packed), "-o", str(plain)],
            product.command("stack", plain),
            ["rm", str(plain)],
        ]
        by_hand = ["sh", "-c", " && ".join(map(shlex.join, steps))]
        direct, manual = medians(ours, by_hand, rounds=5)
    yield time_ratio("zstd core: stack / zstd -d and stack", direct, manual)
