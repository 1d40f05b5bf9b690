"""`capture` of a live JVM with a 1 GB heap and 50 threads, against gcore; and at ten times each"""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, output_of, peak_anonymous_megabytes, seconds
from bench.topics.live import longest_pause
from support.jdks import DEBIAN, OPENJ9, Jdk
from support.jvm import Jvm, Launcher
from support.product import Product

THREADS = 50
DEPTH = 100
HEAP_MEGABYTES = 1024
ROUNDS = 5
MEGABYTE = 1 << 20


def start(launch: Launcher, jdk: Jdk, threads: int, depth: int, heap: int, used: int) -> Jvm:
    # The tests allow one malloc arena to keep cores small. Users run with glibc's own limit.
    env = {"MALLOC_ARENA_MAX": str(8 * (os.cpu_count() or 1))}
    jvm = launch(jdk, "Deep", threads, depth, used, flags=[f"-Xms{heap}m", f"-Xmx{heap}m"], env=env)
    jvm.wait_idle()
    return jvm


def checked_capture(product: Product, jvm: Jvm, frames: int) -> tuple[Command, Path]:
    """A time only counts if the capture holds every Java frame and value."""
    path = jvm.directory / "capture"
    output_of(product.command("capture", jvm.pid, "-o", path))
    live, kept = (
        output_of(product.command("stack", target, "--locals", "--java-only", "--thread", "deep-*"))
        for target in (jvm.pid, path)
    )
    if kept != live or kept.count("Deep.descend(") != frames:
        raise RuntimeError(f"the capture does not show the JVM's {frames} frames as they are")
    return product.command("capture", jvm.pid, "-o", path, "--force"), path


def against_gcore(product: Product, jdk: Jdk) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start(launch, jdk, THREADS, DEPTH, HEAP_MEGABYTES, HEAP_MEGABYTES // 2)
        command, path = checked_capture(product, jvm, THREADS * DEPTH)
        core = jvm.directory / f"core.{jvm.pid}"
        ours, theirs = [], []
        for _ in range(3):
            core.unlink(missing_ok=True)
            path.unlink()
            ours.append(seconds(command))
            theirs.append(seconds(["sh", "-c", f"gcore -o {core.with_suffix('')} {jvm.pid} 2>&1"]))
        detail = f"gcore: {core.stat().st_size / MEGABYTE:.0f} MB"
        core.unlink()
        yield Figure(f"size, {jdk.vm}", path.stat().st_size / MEGABYTE, "MB", detail, under=32)
        times = statistics.median(theirs), statistics.median(ours)
        yield time_ratio(f"gcore / capture, {jdk.vm}", *times, at_least=20)
        pause = statistics.median(longest_pause(jvm, command) for _ in range(ROUNDS))
        yield Figure(f"pause, {jdk.vm}", pause * 1000, "ms")


def cost(product: Product, threads: int, depth: int, heap: int) -> tuple[float, float, float]:
    """Seconds, megabytes of memory and megabytes of file."""
    with Launcher() as launch:
        jvm = start(launch, DEBIAN, threads, depth, heap, heap // 4)
        command, path = checked_capture(product, jvm, threads * depth)
        (time,) = medians(command, rounds=ROUNDS)
        memory, size = peak_anonymous_megabytes(command), path.stat().st_size
    return time, memory, size / MEGABYTE


def at_ten_times(product: Product) -> Iterator[Figure]:
    base, memory, size = cost(product, THREADS, DEPTH, HEAP_MEGABYTES)
    yield Figure("anonymous memory, base", memory, "MB", f"file: {size:.1f} MB")
    for name, sizes in {
        "threads": (10 * THREADS, DEPTH, HEAP_MEGABYTES),
        "depth": (THREADS, 10 * DEPTH, HEAP_MEGABYTES),
        "heap": (THREADS, DEPTH, 10 * HEAP_MEGABYTES),
    }.items():
        time, memory, size = cost(product, *sizes)
        yield time_ratio(f"ten times the {name} / base", time, base, at_most=10)
        yield Figure(
            f"anonymous memory, ten times the {name}", memory, "MB", f"file: {size:.1f} MB"
        )


def measure(product: Product) -> Iterator[Figure]:
    yield from against_gcore(product, DEBIAN)
    if OPENJ9.installed:
        yield from against_gcore(product, OPENJ9)
    else:
        print(f"  LEFT OUT: OpenJ9: {OPENJ9.remedy}")
    yield from at_ten_times(product)
