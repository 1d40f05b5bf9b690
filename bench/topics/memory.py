"""`memory` against `histo` on 5 million objects, and `why` on a JVM with much native memory"""

import json
import subprocess
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import medians, output_of
from bench.topics.heap import OBJECTS, start_crowd
from support.jdks import DEBIAN
from support.jvm import Launcher
from support.product import Product

ROUNDS = 9


def against_histo(product: Product, target: object, name: str) -> Iterator[Figure]:
    answer = json.loads(output_of(product.command("memory", target, "--json")))
    unknown = sum(part["resident_bytes"] for part in answer["parts"] if part["kind"] == "unknown")
    share = 100 * (1 - unknown / answer["resident_bytes"])
    yield Figure(f"resident memory accounted for, {name}", share, "%", at_least=98)
    commands = product.command("memory", target), product.command("histo", target)
    memory, histo = medians(*commands, rounds=ROUNDS)
    yield time_ratio(f"memory / histo, {name}", memory, histo, under=2)


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        jvm = start_crowd(launch, OBJECTS)
        yield from against_histo(product, jvm.pid, "live")
        core = jvm.core()
        subprocess.run(["sync", core], check=True)
        yield from against_histo(product, core, "core")
    with Launcher() as launch:
        jvm = launch(DEBIAN, "Hoard", "dropped", 2000, jni=["hoard"])
        commands = product.command("why", jvm.pid), product.command("stack", jvm.pid)
        if "Deflater" not in output_of(commands[0]):
            raise RuntimeError("`why` missed the leak")
        why, stack = medians(*commands, rounds=ROUNDS)
        yield time_ratio("why / stack, with 2,000 dropped Deflaters", why, stack)
