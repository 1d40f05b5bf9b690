"""gdb with the plug-in against plain gdb: 200 threads of 100 frames, and a JVM's signals"""

import subprocess
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, output_of
from bench.workload import DEPTH, THREADS, start_deep
from support.gdb import Gdb, backtrace, target_arguments
from support.jdks import DEBIAN
from support.jvm import SOURCES, Launcher, java_command
from support.product import Product

SIGNAL_ROUNDS = 500
SIGNALS_PER_ROUND = 3


def _quiet(command: Command) -> Command:
    return ["sh", "-c", 'exec "$@" 2>&1 </dev/null', "sh", *command]


def _backtraces(ours: Gdb, plain: Gdb, target: list[str], source: str) -> Iterator[Figure]:
    with_plugin, without = (
        _quiet(gdb.command("-batch", "-ex=thread apply all bt", *target)) for gdb in (ours, plain)
    )
    frames, plain_frames = backtrace(output_of(with_plugin)), backtrace(output_of(without))
    shown = sum(frame.name == "Deep.descend" for frame in frames)
    if shown != THREADS * DEPTH:
        raise RuntimeError(f"gdb showed {shown} of {THREADS * DEPTH} frames")
    our_time, plain_time = medians(with_plugin, without, rounds=3)
    yield time_ratio(f"thread apply all bt / plain gdb's, {source}", our_time, plain_time)
    detail = f"{len(frames)} frames; plain gdb shows {len(plain_frames)}"
    yield Figure(f"time for each frame, {source}", our_time / len(frames) * 1e6, "us", detail)


def _signals(ours: Gdb, plain: Gdb) -> Figure:
    java = java_command(DEBIAN, "Signals", "baseline", inline=False, jni=["crasher"])
    run = ["-ex=run", "--args", *java, str(SIGNAL_ROUNDS), "exit"]
    judging = _quiet(ours.command("-batch", *run))
    ignoring = _quiet(plain.command("-batch", "-ex=handle all nostop noprint pass", *run))
    for command in judging, ignoring:
        if "exited normally" not in output_of(command):
            raise subprocess.SubprocessError(f"{command} did not run the program to its end")
    our_time, plain_time = medians(judging, ignoring, rounds=3)
    extra = (our_time - plain_time) / (SIGNAL_ROUNDS * SIGNALS_PER_ROUND)
    detail = f"{our_time:.2f} s against {plain_time:.2f} s when gdb ignores them"
    return Figure("time to judge a signal", extra * 1000, "ms", detail)


def measure(product: Product) -> Iterator[Figure]:
    ours, plain = Gdb(product), Gdb(product, plugin=False)
    with Launcher() as launch:
        jvm = start_deep(launch)
        for source in SOURCES:
            yield from _backtraces(ours, plain, target_arguments(jvm, source), source)
    yield _signals(ours, plain)
