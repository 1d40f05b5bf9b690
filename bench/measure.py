"""Times and weighs whole processes."""

import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]


def _run(command: Command, stdout: int | IO[bytes]) -> bytes:
    """Warnings are shown only if the command fails."""
    result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command} exited {result.returncode}: {result.stderr.decode()}")
    return result.stdout


def output_of(command: Command) -> str:
    return _run(command, subprocess.PIPE).decode()


def seconds(command: Command) -> float:
    """Wall time from start to exit, with the output going to a file. The command must succeed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        _run(command, output)
        return time.perf_counter() - start


def medians(
    *commands: Command, rounds: int, metric: Callable[[Command], float] = seconds
) -> list[float]:
    """The commands take turns, so that a change in the machine's load falls on all of them."""
    results = [[metric(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def peak_anonymous_megabytes(command: Command) -> float:
    """Polls RssAnon without a break. The kernel's own peak would count a mapped core too."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            if match := re.search(rb"RssAnon:\s*(\d+) kB", status.read_bytes()):
                peak = max(peak, int(match[1]))
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    if not peak:
        raise RuntimeError(f"the memory of {command} was never seen")
    return peak / 1024
