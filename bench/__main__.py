"""Runs the benchmark's topics. Exits 1 if a figure misses its target."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from pathlib import Path

from bench import options, topics
from support.product import Product


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'Unknown CPU'}, {cores} cores, load {os.getloadavg()[0]:.1f}"


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("topic", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument(
        "--jhsdb",
        "--slow-peers",
        action="store_true",
        help="also time jhsdb and VisualVM on the heap (minutes)",
    )
    arguments = parser.parse_args()
    chosen = arguments.topic or known
    options.slow_peers = arguments.jhsdb
    if unknown := sorted(set(chosen) - set(known)):
        parser.error(f"no topic {', '.join(unknown)}; choose from {', '.join(known)}")

    print(describe_machine())
    missed = False
    for name in chosen:
        topic = importlib.import_module(f"{topics.__name__}.{name}")
        print(f"\n{name}: {topic.__doc__}", flush=True)
        for figure in topic.measure(Product()):
            print(figure, flush=True)
            missed |= not figure.holds
    return int(missed)


sys.exit(main())
