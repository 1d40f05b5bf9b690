"""Runs tests/programs/Shipped.java, and checks what each command says of it."""

import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import programs
from support.jdks import Jdk
from support.jvm import Jvm, Launcher
from support.product import (
    PARTIAL,
    WHOLE,
    Json,
    Product,
    frame_name,
    frame_named,
    java_frames,
    locals_of,
)


def library(*flags: str) -> Path:
    return programs.jni_library("shipped", ("-O1", "-g", *flags))


def start(launch: Launcher, jdk: Jdk, path: Path | None = None, flags: Sequence[str] = ()) -> Jvm:
    jvm = launch(jdk, "Shipped", path or library(), mode="interpreted", flags=flags)
    jvm.wait_idle()
    return jvm


def check_java(worker: Json, jvm: Jvm) -> None:
    """The worker's Java frames are those that it reported, and have their values."""
    shown = [frame for frame in java_frames(worker) if not frame["hidden"]]
    lines = [f"{frame_name(frame)}:{frame.get('line', 0)}" for frame in shown]
    truth = jvm.facts["worker.trace"].split()
    assert lines[-len(truth) :] == truth
    values = locals_of(frame_named(worker, "Shipped.serve"))
    assert (values["amount"]["value"], values["order"]["value"]) == ("42", '"order-7"')
    assert locals_of(frame_named(worker, "Shipped.callBack"))["amount"]["value"] == "43"


def library_frames(worker: Json) -> list[tuple[str, int | None]]:
    """The name and line of the frames that precede the native method's: the inner has no export."""
    index = frame_named(worker, "Shipped.relay")["index"]
    frames = [frame for frame in worker["frames"][:index] if "shipped" in frame.get("module", "")]
    return [(frame_name(frame), frame.get("line")) for frame in frames]


def with_lines(jvm: Jvm) -> list[tuple[str, int | None]]:
    line = int(jvm.facts["line"])
    return [("call_java", line), ("Java_Shipped_relay", line + 5)]


WITH_SYMBOLS = [("call_java", None), ("Java_Shipped_relay", None)]
WITH_EXPORTS = [("", None), ("Java_Shipped_relay", None)]


def check_commands(
    jvmscope: Product,
    jvm: Jvm,
    target: object,
    *options: object,
    truncated: bool = False,
    **run: Any,
) -> Json:
    """Asks each command that reads a target for something known. Returns the worker's stack."""

    def ask(command: str, *arguments: object) -> Json:
        return jvmscope.json(command, target, *arguments, *options, **run)

    worker = jvmscope.thread(target, "worker", *options, **run)
    check_java(worker, jvm)
    serve = frame_named(worker, "Shipped.serve")
    frame = ask("frame", "--thread", "worker", "--frame", serve["index"])["frame"]
    assert locals_of(frame)["order"]["value"] == '"order-7"'
    assert ask("print", "Shipped.LEDGER.sums[1]")["value"] == str(2**40)
    address = locals_of(serve)["order"]["address"]
    assert ask("whatis", address)["class"] == "java.lang.String"
    code = ask("disasm", "Shipped.serve", "--bytecode")["code"]
    assert any("monitorenter" in instruction["text"] for instruction in code)
    (lock,) = [it for it in ask("locks")["locks"] if it.get("class") == "Shipped$Ledger"]
    assert (lock["owner"], lock["waiters"]) == ("worker", ["waiter"])
    assert ask("info", "--properties")["properties"]["file.separator"] == "/"
    (method,) = ask("jit", "Shipped.serve")["methods"]
    assert (method["class"], method["method"]) == ("Shipped", "serve")
    counts = {it["class"]: it["count"] for it in ask("histo")["classes"]}
    assert counts["Shipped$Ledger"] == 1
    assert not ask("crash")["crashed"]
    output = jvm.directory / "output"
    ask("hprof", "-o", output)
    assert struct.pack(">qq", 3, 2**40) in output.read_bytes()
    output.unlink()
    expect = PARTIAL if truncated else WHOLE
    jvmscope.json("capture", target, "-o", output, *options, expect=expect, **run)
    assert jvmscope.thread(output, "worker", **run)["frames"] == worker["frames"]
    output.unlink()
    return worker


def check_fault(crash: Json) -> None:
    assert (crash["signal"], crash["fault_address"]) == ("SIGSEGV", "0x1234")
    assert crash["thread"]["name"] == "victim"
    assert frame_name(crash["thread"]["frames"][0]) == "Java_Shipped_die"
    assert frame_name(java_frames(crash["thread"])[0]) == "Shipped.die"


def only_warning(answer: Json, pattern: str) -> None:
    (warning,) = answer["warnings"]
    assert re.search(pattern, warning), warning
