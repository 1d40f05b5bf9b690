"""Cores of a process that the caller started."""

import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path

_GCORE_SECONDS = 120


def why_no_kernel_cores() -> str | None:
    """What keeps the kernel from writing a core into a process's directory, if anything."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if not pattern.startswith("core") or "/" in pattern:
        return f"kernel.core_pattern is {pattern!r}, not 'core'"
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        return "the hard limit on core size (ulimit -Hc) is not 'unlimited'"
    return None


def kernel_core_in(directory: Path) -> Path:
    found = list(directory.glob("core*"))
    if len(found) != 1:
        raise RuntimeError(f"expected one core in {directory}, found {found}")
    return found[0]


def gcore(pid: int, output: Path, under: Sequence[str] = ()) -> Path:
    """What gcore(1) does, without the time it spends on reading symbols."""
    settings = ["set auto-solib-add off", "set debuginfod enabled off", "set auto-load off"]
    command = [*under, "gdb", "-nx", "-batch", "--readnever"]
    command += [f"-iex={setting}" for setting in settings]
    command += ["-p", str(pid), f"-ex=gcore {output}"]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=_GCORE_SECONDS, check=False
    )
    if result.returncode != 0 or "Saved corefile" not in result.stdout:
        raise RuntimeError(f"gcore failed:\n{result.stdout}{result.stderr}")
    return output
