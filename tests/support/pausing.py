"""Pauses that a single command cannot give: very many of them, and one in which the JVM dies."""

import contextlib
import socket
import subprocess
import time

from support import programs
from support.jvm import Jvm
from support.paths import ROOT
from support.product import Product


def pause_often(product: Product, jvm: Jvm, count: int) -> tuple[int, int]:
    """From one process: how many pauses gave a partial stack, and the bytes that it gained."""
    library = product.path.parents[1] / "lib"
    flags = ("-O1", f"-I{ROOT}/include", f"-L{library}", "-ljvmscope")
    command = [str(programs.executable("pausing_client", flags)), str(jvm.pid), str(count)]
    result = subprocess.run(
        command, env={"LD_LIBRARY_PATH": str(library)}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    incomplete, growth = map(int, result.stdout.split())
    return incomplete, growth


def killing_at(product: Product, reads: int, from_start: bool = False) -> dict[str, str]:
    """An `env` in which the JVM is killed after so many reads of its memory, within the pause."""
    return {
        "LD_PRELOAD": str(programs.jni_library("killing_reader")),
        "KILL_AT": str(reads),
        "ASAN_OPTIONS": product.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        **({"FROM_START": "1"} if from_start else {}),
    }


def drain(server: socket.socket, seconds_between_pieces: float) -> None:
    peer, _ = server.accept()
    piece = bytearray(1 << 16)
    with peer, contextlib.suppress(ConnectionError):
        while peer.recv_into(piece):
            if seconds_between_pieces:
                time.sleep(seconds_between_pieces)
