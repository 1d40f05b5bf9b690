"""Runs a generated program, and holds every value that jvmscope shows against what it recorded."""

import json
import math
import re
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from support import programs
from support.generator import FORCED_INLINE, NEVER_INLINE, generate
from support.jdks import Jdk
from support.jvm import Jvm, Launcher
from support.product import Json, Product, thread_named

_GENERATED_METHOD = re.compile(r"[a-z]+\d+")
_COMPILED = ("compiled", "inlined")


@dataclass(frozen=True)
class Program:
    seed: int
    classes: Path
    debug: bool


def build(directory: Path, seed: int, depth: int = 9, width: int = 3) -> Program:
    """Programs with odd seeds have no local variable tables."""
    directory = directory / f"seed-{seed}"
    directory.mkdir()
    source = directory / "Generated.java"
    source.write_text(generate(seed, depth, width), encoding="utf-8")
    program = Program(seed, directory, debug=seed % 2 == 0)
    programs.javac([source], directory, debug=program.debug)
    return program


@dataclass
class Activation:
    """One call's values by slot, each as a letter for its kind and then its text."""

    method: str
    on_entry: dict[int, str] = field(default_factory=dict)
    now: dict[int, str] = field(default_factory=dict)


def _activations(events: str) -> list[Activation]:
    """Innermost first, as in a stack."""
    chain: list[Activation] = []
    for event in events.split("\n"):
        slot, _, value = event.partition(" ")
        if slot == "enter":
            chain.append(Activation(value))
        elif slot == "entered":
            chain[-1].on_entry = dict(chain[-1].now)
        else:
            chain[-1].now[int(slot)] = value
    return chain[::-1]


def is_generated(frame: Json) -> bool:
    return frame.get("class") == "Generated" and bool(_GENERATED_METHOD.fullmatch(frame["method"]))


def _same_real(shown: str, truth: str, packing: str) -> bool:
    number, wanted = float(shown), float.fromhex(truth)
    if math.isnan(wanted):
        return math.isnan(number)
    return struct.pack(packing, number) == struct.pack(packing, wanted)


def _char_code(shown: str) -> int:
    inside = shown[1:-1]
    return ord(inside[-1] if inside in ("\\'", '"') else json.loads(f'"{inside}"'))


class _Snapshot:
    """One moment, in which an object has one address and an address has one object."""

    def __init__(self) -> None:
        self.partner: dict[str, str] = {}

    def _same_object(self, shown: str, truth: str) -> bool:
        return (
            shown.partition("@")[0] == truth.partition("@")[0]
            and self.partner.setdefault(shown, truth) == truth
            and self.partner.setdefault(truth, shown) == shown
        )

    def agrees(self, local: Json, recorded: str) -> bool:
        shown: str = local["value"]
        kind, truth = recorded[0], recorded[1:]
        # Without a table, a boolean or a char that is no parameter is known only as an int.
        if kind == "Z" and local["type"] != "int":
            return shown == ("true" if truth == "1" else "false")
        if kind == "C" and local["type"] != "int":
            return shown.startswith("'") and _char_code(shown) == int(truth)
        if kind in "FD":
            return _same_real(shown, truth, kind.lower())
        if kind == "P":
            return shown.startswith("Generated$Pair@")
        return self._same_object(shown, truth) if kind == "L" else shown == truth


@dataclass
class Tally:
    """`counts` has "frames", each kind of frame, and each status."""

    counts: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)

    @property
    def recovered_share(self) -> float:
        """Of the parameters that compiled frames no longer hold."""
        return self.counts["recovered"] / self.counts["dropped"]

    def check(self, stack: Json, facts: dict[str, str], label: str) -> None:
        snapshot = _Snapshot()
        for name, events in facts.items():
            frames = list(filter(is_generated, thread_named(stack, name)["frames"]))
            chain = _activations(events)
            found, wanted = [frame["method"] for frame in frames], [a.method for a in chain]
            if found != wanted:
                self.wrong.append(f"{label} {name}: frames {found}, not {wanted}")
                continue
            for frame, activation in zip(frames, chain, strict=True):
                place = f"{label} {name} #{frame['index']} {frame['kind']} {frame['method']}"
                faults = self._check_frame(frame, activation, snapshot)
                self.wrong += [f"{place}@{frame.get('bci')}: {fault}" for fault in faults]

    def _check_frame(self, frame: Json, activation: Activation, snapshot: _Snapshot) -> list[str]:
        marks = (mark for mark in ("osr", "deoptimized") if frame.get(mark))
        self.counts.update(("frames", frame["kind"], *marks))
        faults = []
        parameters = [local["slot"] for local in frame["locals"] if local["parameter"]]
        if parameters != list(activation.on_entry):
            faults.append(f"parameters in slots {parameters}, not {list(activation.on_entry)}")
        for local in frame["locals"]:
            status = local["status"]
            self.counts[status] += 1
            if frame["kind"] in _COMPILED and local["parameter"] and status != "live":
                self.counts["dropped"] += 1
                self.counts["recovered"] += status == "entry"
            recorded = activation.on_entry if status == "entry" else activation.now
            truth = recorded.get(local["slot"])
            if not self._is_right(local, truth, snapshot):
                faults.append(f"{local}, but the program recorded {truth}")
        return faults

    def _is_right(self, local: Json, truth: str | None, snapshot: _Snapshot) -> bool:
        if local["name"].startswith("v") and local["name"] != f"v{local['slot']}":
            return False
        if local["status"] in ("live", "entry"):
            return truth is not None and snapshot.agrees(local, truth)
        if truth and truth[0] == "P" and "scalar_replaced" in local:
            self.counts["scalar-replaced"] += 1
            wanted = dict(zip(("first", "second"), truth[1:].split(","), strict=True))
            fields = local["scalar_replaced"]["fields"]
            return all(field.get("value") in (None, wanted[field["name"]]) for field in fields)
        return bool(local["status"] != "unreadable")


def _flags(jdk: Jdk, mode: str, random: Random) -> list[str]:
    if not jdk.is_hotspot:
        policy = random.choice(("gencon", "balanced", "optthruput"))
        return [f"-Xgcpolicy:{policy}", random.choice(("-Xcompressedrefs", "-Xnocompressedrefs"))]
    collector = jdk.collector(random.choice(("serial", "parallel", "g1"))) or []
    flags = [*collector, f"-XX:{random.choice('++-')}UseCompressedOops"]
    if mode == "interpreted":
        return flags
    commands = [f"inline,Generated::{FORCED_INLINE}*", f"dontinline,Generated::{NEVER_INLINE}*"]
    # Only then are method handles and boxes inlined into the generated code.
    if random.random() < 0.5:
        commands += [f"compileonly,java.lang.{name}" for name in ("invoke.*::*", "*::valueOf")]
    flags += [f"-XX:CompileCommand={command}" for command in commands]
    threshold = "Tier3BackEdgeThreshold=2000" if mode == "baseline" else "CompileThreshold=1000"
    return [*flags, f"-XX:{threshold}"]


def _stack(jvmscope: Product, jvm: Jvm, source: str) -> Json:
    return jvmscope.json("stack", jvm.target(source), "--thread", "chain-*", "--locals")


def run(
    jvmscope: Product, program: Program, jdk: Jdk, mode: str, tally: Tally, threads: int = 24
) -> None:
    """Reads the JVM live; then, once it has deoptimized and collected, as a core."""
    flags = _flags(jdk, mode, Random(f"{program.seed} {jdk.name} {mode}"))
    label = f"seed {program.seed}, JDK {jdk.name}, {mode},"
    with Launcher() as launch:
        arguments = (program.seed, threads)
        jvm = launch(
            jdk, "Generated", *arguments, mode=mode, flags=flags, class_path=program.classes
        )
        tally.check(_stack(jvmscope, jvm, "live"), jvm.facts, f"{label} live,")
        jvm.ask()
        tally.check(_stack(jvmscope, jvm, "core"), jvm.facts, f"{label} core,")
