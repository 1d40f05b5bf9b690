"""`why` against `stack`, `stack --group` on many virtual threads, and what `top` costs a thread"""

import statistics
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, output_of, peak_anonymous_megabytes, seconds
from bench.topics.live import longest_pause
from bench.topics.virtual_threads import THREADS, start
from bench.workload import start_deep
from support.jdks import BY_NAME, DEBIAN
from support.jvm import Jvm, Launcher
from support.product import Product, thread_named

IDLE_THREADS = 200
TOP_SECONDS = 1
TOP_ROUNDS = 15


def against_stack(product: Product, launch: Launcher) -> Iterator[Figure]:
    jvm = start_deep(launch)
    why, stack = product.command("why", jvm.pid), product.command("stack", jvm.pid)
    jstack = [str(jvm.jdk.tool("jstack")), str(jvm.pid)]
    if "Checked: crash, waits, safepoint, heap, threads, native memory." not in output_of(why):
        raise RuntimeError("`why` left something out")
    ours, of_stack, theirs = medians(why, stack, jstack, rounds=11)
    yield time_ratio("why / stack", ours, of_stack, at_most=2)
    yield time_ratio("jstack / why", theirs, ours, above=1)
    ours, of_stack = medians(why, stack, rounds=11, metric=lambda it: longest_pause(jvm, it))
    yield time_ratio("pause of why / of stack", ours, of_stack, at_most=2)


def many_virtual_threads(product: Product, launch: Launcher) -> Iterator[Figure]:
    jvm = start(launch, BY_NAME["21"], THREADS)
    groups = product.json("stack", jvm.pid, "--group")["groups"]
    if sum(group["count"] for group in groups if group["virtual"]) < THREADS:
        raise RuntimeError("`stack --group` left threads out")
    for arguments, limit in (("stack", "--group"), 256), (("why",), None), (("stack",), None):
        command = product.command(*arguments, jvm.pid)
        name = f"{' '.join(arguments)}, {THREADS:,} virtual threads"
        detail = f"{medians(command, rounds=3)[0] * 1000:.0f} ms"
        yield Figure(name, peak_anonymous_megabytes(command), "MB", detail, under=limit)


def work_done(jvm: Jvm, command: Command) -> float:
    """The busy thread's rounds a second while the command runs."""
    marks = []
    for step in ["true"], command:
        seconds(step)
        jvm.ask()
        marks.append((int(jvm.facts["rounds"]), int(jvm.facts["nanoseconds"])))
    (rounds, start_time), (later_rounds, end_time) = marks
    return (later_rounds - rounds) / (end_time - start_time) * 1e9


def cost_of_top(product: Product, launch: Launcher) -> Iterator[Figure]:
    jvm = launch(DEBIAN, "Spinning", "steady", IDLE_THREADS, jni=["spinning"])
    answer = product.json("top", jvm.pid, "--seconds", 2)
    rate = thread_named(answer, "steady")["samples"] / answer["seconds"]
    yield Figure("samples a second", rate, "", at_least=95)
    top, alone = (
        product.command("top", jvm.pid, "--seconds", TOP_SECONDS),
        ["sleep", str(TOP_SECONDS)],
    )
    losses = [1 - work_done(jvm, top) / work_done(jvm, alone) for _ in range(TOP_ROUNDS)]
    yield Figure(
        "work that a busy thread loses to top", 100 * statistics.median(losses), "%", under=2
    )


def measure(product: Product) -> Iterator[Figure]:
    for part in against_stack, many_virtual_threads, cost_of_top:
        with Launcher() as launch:
            yield from part(product, launch)
