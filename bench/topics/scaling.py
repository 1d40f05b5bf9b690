"""`stack` on cores with ten times the heap and ten times the frames"""

from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians
from bench.workload import DEPTH, HEAP_MEGABYTES, require_all_frames, start_deep
from support.jvm import Launcher
from support.product import Product

# "No slower", with room for the noise in timing a process this short.
NOISE = 1.2


def measure(product: Product) -> Iterator[Figure]:
    sizes = [(DEPTH, HEAP_MEGABYTES), (DEPTH, 10 * HEAP_MEGABYTES), (10 * DEPTH, HEAP_MEGABYTES)]
    with Launcher() as launch:
        commands = []
        for depth, heap in sizes:
            commands.append(product.command("stack", start_deep(launch, depth, heap).core()))
            require_all_frames(commands[-1], depth)
        base, more_heap, more_frames = medians(*commands, rounds=21)
    yield time_ratio("ten times the heap / base", more_heap, base, at_most=NOISE)
    yield time_ratio("ten times the frames / base", more_frames, base, at_most=10)
