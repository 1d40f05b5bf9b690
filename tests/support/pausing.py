"""Pauses a JVM many times from one process, which is far quicker than running the command."""

import subprocess

from support import programs
from support.jvm import Jvm
from support.paths import ROOT
from support.product import Product


def pause_often(product: Product, jvm: Jvm, count: int) -> tuple[int, int]:
    """How many pauses gave a stack that was not whole, and how many bytes the reader gained."""
    library = product.path.parents[1] / "lib"
    flags = ("-O1", f"-I{ROOT}/include", f"-L{library}", "-ljvmscope")
    command = [str(programs.executable("pausing_client", flags)), str(jvm.pid), str(count)]
    result = subprocess.run(
        command, env={"LD_LIBRARY_PATH": str(library)}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    incomplete, growth = map(int, result.stdout.split())
    return incomplete, growth
