"""Parameters that the JIT dropped and that entry values recover, in generated programs"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure
from support import generated
from support.jdks import DEBIAN
from support.product import Product

SEEDS = range(2, 8)


def measure(product: Product) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        programs = [generated.build(Path(directory), seed) for seed in SEEDS]
        for mode, compiler in (("baseline", "C1"), ("optimized", "C2")):
            tally = generated.Tally()
            for program in programs:
                generated.run(product, program, DEBIAN, mode, tally)
            counts = tally.counts
            detail = f"{counts['recovered']} of {counts['dropped']} in {counts['frames']} frames"
            yield Figure(f"{compiler}: recovered", tally.recovered_share * 100, "%", detail)
            yield Figure(f"{compiler}: wrong values", len(tally.wrong), "", at_most=0)
