"""`stack --all` and `capture` with 200,000 virtual threads, against jcmd; and with a tenth"""

import statistics
import subprocess
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, peak_anonymous_megabytes, seconds
from support.jdks import BY_NAME, OPENJ9, Jdk
from support.jvm import Jvm, Launcher
from support.product import Product

THREADS = 200_000
ROUNDS = 3
MEGABYTES = 400
# Ten times the threads, with room for a heap that no longer fits in the CPU's caches.
LINEAR = 12


def start(launch: Launcher, jdk: Jdk, threads: int) -> Jvm:
    jvm = launch(jdk, "Multitude", threads, flags=["-Xmx1g"])
    jvm.wait_idle()
    return jvm


def require_all_frames(jvm: Jvm, command: Command) -> None:
    """A time only counts if the answer is whole. It is too large to hold at once."""
    marks = (b"Multitude.handle(", b'"method":"handle"')
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        shown = sum(marks[0] in line or marks[1] in line for line in process.stdout)
    if process.returncode or shown != int(jvm.facts["frames of handle"]):
        raise RuntimeError(f"{command} showed {shown} frames, with exit {process.returncode}")


def checked_commands(product: Product, jvm: Jvm) -> dict[str, Command]:
    commands: dict[str, Command] = {}
    for options in ("--all", "--all --locals", "--all --locals --json"):
        commands[f"stack {options}"] = product.command("stack", jvm.pid, *options.split())
        require_all_frames(jvm, commands[f"stack {options}"])
    path = jvm.directory / "capture"
    commands["capture"] = product.command("capture", jvm.pid, "-o", path, "--force")
    seconds(commands["capture"])
    require_all_frames(jvm, product.command("stack", path, "--all"))
    return commands


def against_jcmd(jvm: Jvm, ours: Command) -> Figure:
    path = jvm.directory / "threads"
    jcmd = [str(jvm.jdk.tool("jcmd")), str(jvm.pid), "Thread.dump_to_file", str(path)]
    their_times, our_times = [], []
    for _ in range(ROUNDS):
        their_times.append(seconds(jcmd))
        our_times.append(seconds(ours))
        require_all_frames(jvm, ["cat", path])
        path.unlink()
    times = statistics.median(their_times), statistics.median(our_times)
    return time_ratio("jcmd Thread.dump_to_file / stack --all", *times, at_least=1)


def measure_on(product: Product, jdk: Jdk) -> Iterator[Figure]:
    print(f"  On {jdk.vm}:")
    with Launcher() as launch:
        few, many = start(launch, jdk, THREADS // 10), start(launch, jdk, THREADS)
        small, large = checked_commands(product, few), checked_commands(product, many)
        if jdk.is_hotspot:
            yield against_jcmd(many, large["stack --all"])
        for name, command in large.items():
            time, base = medians(command, small[name], rounds=ROUNDS)
            yield time_ratio(f"{name} / a tenth", time, base, at_most=LINEAR)
            peak = peak_anonymous_megabytes(command)
            yield Figure("  anonymous memory", peak, "MB", under=MEGABYTES)


def measure(product: Product) -> Iterator[Figure]:
    for jdk in (BY_NAME["21"], OPENJ9):
        if jdk.installed and jdk.version >= 21:
            yield from measure_on(product, jdk)
        else:
            print(f"  LEFT OUT: no {jdk.vm} for Java 21: {jdk.remedy}")
