"""How often a pause still cuts a call short, in a thread that is in and out of one"""

import socket
import threading
from collections.abc import Iterator

from bench.figure import Figure
from support.jdks import DEBIAN
from support.jvm import Launcher
from support.pausing import drain, pause_often
from support.product import Product

PAUSES = 2000


def rate(product: Product, name: str, *arguments: object) -> Figure:
    with Launcher() as launch:
        jvm = launch(DEBIAN, "Restless", *arguments, jni=["restless"])
        incomplete, _ = pause_often(product, jvm, PAUSES)
        jvm.ask()
    cut, calls = int(jvm.facts["cut short"]), int(jvm.facts["calls"])
    detail = f"{cut} of {calls} calls in {PAUSES} pauses; {incomplete} without its stack"
    return Figure(name, 100 * cut / PAUSES, "%", detail)


def measure(product: Product) -> Iterator[Figure]:
    for nap, work in (1000, 50), (100, 100), (100, 5000):
        yield rate(product, f"epoll_wait for {nap} us, then work for {work} us", "loop", nap, work)
    for name, delay in ("write to a slow reader", 0.001), ("write to a reader that keeps up", 0):
        with socket.create_server(("127.0.0.1", 0)) as server:
            threading.Thread(target=drain, args=(server, delay), daemon=True).start()
            yield rate(product, name, "write", server.getsockname()[1])
