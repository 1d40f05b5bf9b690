"""The JVM that the speed of `stack` is measured on."""

from bench.measure import Command, output_of
from support.jdks import DEBIAN, Jdk
from support.jvm import Jvm, Launcher

THREADS = 200
DEPTH = 100
HEAP_MEGABYTES = 64


def start_deep(
    launch: Launcher,
    depth: int = DEPTH,
    heap_megabytes: int = HEAP_MEGABYTES,
    jdk: Jdk = DEBIAN,
    threads: int = THREADS,
) -> Jvm:
    """Sleeping threads with deep stacks, in a heap that is half full."""
    flags = [f"-Xms{heap_megabytes}m", f"-Xmx{heap_megabytes}m"]
    jvm = launch(jdk, "Deep", threads, depth, heap_megabytes // 2, flags=flags)
    jvm.wait_idle()
    return jvm


def require_all_frames(command: Command, depth: int = DEPTH, threads: int = THREADS) -> None:
    """A time only counts if the answer is whole. This also warms the page cache."""
    shown = output_of(command).count("Deep.descend(")
    if shown != threads * depth:
        raise RuntimeError(f"{command} showed {shown} of {threads * depth} frames")
