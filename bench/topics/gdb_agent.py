"""A busy javac under gdb with the agent and no breakpoint, against the released `jvmscope gdb`"""

import tempfile
from collections.abc import Iterator

from bench.figure import Figure, time_ratio
from bench.measure import Command, medians, output_of
from support import programs
from support.gdb import Gdb
from support.jdks import DEBIAN
from support.paths import PROGRAMS
from support.product import Product
from support.releases import RELEASES

COMPILATIONS = 8
ROUNDS = 7


def _run(product: Product, output: str) -> Command:
    java = [DEBIAN.tool("java"), "-cp", programs.classes("Recompiling"), "Recompiling"]
    javac = ["-nowarn", "-encoding", "UTF-8", "-d", output, *sorted(PROGRAMS.glob("*.java"))]
    gdb = Gdb(product).command("-batch", "-ex=run", "--args", *java, COMPILATIONS, *javac)
    return ["sh", "-c", 'exec "$@" 2>&1 </dev/null', "sh", *gdb]


def measure(product: Product) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as output:
        ours, released = _run(product, output), _run(RELEASES[0].product(), output)
        for command, has_agent in (ours, True), (released, False):
            said = output_of(command)
            if "exited normally" not in said or ("gdb_agent.so" in said) != has_agent:
                raise RuntimeError(f"javac did not run as intended:\n{said[-2000:]}")
        our_time, released_time = medians(ours, released, rounds=ROUNDS)
    yield time_ratio("javac with the agent / the release's", our_time, released_time, at_most=1.05)
