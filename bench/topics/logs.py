"""`why` on a thousand error logs, against grep"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure, time_ratio
from bench.measure import medians, output_of
from support.jdks import DEBIAN
from support.jvm import Launcher
from support.product import Product

LOGS = 1000
CRASHES = ("fault", "divide", "null-call", "unsafe")


def log_of(launch: Launcher, how: str) -> bytes:
    jvm = launch(DEBIAN, "Crasher", how, jni=["crasher"], flags=["-XX:-CreateCoredumpOnCrash"])
    jvm.resume()
    jvm.process.wait()
    return (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_bytes()


def measure(product: Product) -> Iterator[Figure]:
    with Launcher() as launch:
        texts = [log_of(launch, how) for how in CRASHES]
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory) / f"hs_err_pid{number}.log" for number in range(LOGS)]
        for number, path in enumerate(paths):
            path.write_bytes(texts[number % len(texts)])
        why = product.command("why", *paths)
        groups = json.loads(output_of([*why, "--json"]))["groups"]
        if [group["count"] for group in groups] != [LOGS // len(texts)] * len(texts):
            raise RuntimeError("`why` did not group the logs by their crashes")
        ours, theirs = medians(why, ["grep", "-A1", "Problematic frame", *paths], rounds=7)
        yield time_ratio("why / grep", ours, theirs, under=20)
