"""Samples of a busy javac in which every Java thread's stack is whole"""

import sys
from collections.abc import Iterator

from bench.figure import Figure
from support.jdks import BY_NAME
from support.product import Product
from support.sampling import sample_javac, target_percent

SAMPLES = 1000


def measure(product: Product) -> Iterator[Figure]:
    for jdk in (BY_NAME[name] for name in ("8", "17", "25", "openj9")):
        if not jdk.installed:
            print(f"  LEFT OUT: no JDK {jdk.name}: {jdk.remedy}")
            continue
        outcome = sample_javac(product, jdk, SAMPLES)
        if not outcome.output_correct:
            raise RuntimeError(f"javac's output changed while JDK {jdk.name} was sampled")
        for reason in outcome.failures():
            print(f"    {reason}", file=sys.stderr)
        detail = f"{SAMPLES} samples at {outcome.places} pcs, {outcome.calls_checked} calls checked"
        target = target_percent(jdk)
        yield Figure(f"JDK {jdk.name}: whole", outcome.percent, "%", detail, at_least=target)
        yield Figure(f"JDK {jdk.name}: wrong without saying so", len(outcome.silent), "", at_most=0)
