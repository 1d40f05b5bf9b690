"""Stops a busy javac at arbitrary instructions, and judges the stacks that jvmscope shows."""

import json
import os
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from support import programs
from support.call_sites import CallSites
from support.jdks import Jdk
from support.jvm import Jvm, Launcher
from support.paths import PROGRAMS
from support.product import PARTIAL, WHOLE, Json, Product, frame_name, java_frames

_SOURCES = ("Busy", "Database", "Deep", "Frames", "Harness", "Nested", "RandomCall", "Values")
_ENTRIES = {"main": "Busy.main", "busy": "Busy.work"}
_CALLED_BY_THE_VM = ("main", "Finalizer thread")
_LONGEST_INTERVAL_SECONDS = 0.02


@dataclass
class Outcome:
    samples: int
    # One reason for each failed sample: those that jvmscope admitted, and those that it did not.
    admitted: list[str] = field(default_factory=list)
    silent: list[str] = field(default_factory=list)
    calls_checked: int = 0
    places: int = 0  # distinct pcs at which the busy thread was caught
    output_correct: bool = False

    @property
    def percent(self) -> float:
        return 100 * (self.samples - len(self.admitted) - len(self.silent)) / self.samples

    def failures(self) -> list[str]:
        return [*self.admitted, *(f"SILENT {reason}" for reason in self.silent)]


def target_percent(jdk: Jdk) -> float:
    """Of whole samples, as docs/internals/benchmark.md has it."""
    return 99.5 if jdk.is_hotspot else 99


def start_javac(launch: Launcher, jdk: Jdk, flags: Sequence[str] = ()) -> Jvm:
    sources = (PROGRAMS / f"{name}.java" for name in _SOURCES)
    room = ["-Xmx192m", "-XX:ReservedCodeCacheSize=128m"]
    return launch(jdk, "Busy", *sources, flags=[*room, *flags])


def sample_javac(product: Product, jdk: Jdk, count: int, flags: Sequence[str] = ()) -> Outcome:
    """With $JVMSCOPE_KEEP_SAMPLES naming a directory, writes each failed sample's JSON there."""
    intervals = random.Random(count)
    samples = []
    with Launcher() as launch:
        jvm = start_javac(launch, jdk, flags)
        for _ in range(count):
            time.sleep(intervals.uniform(0, _LONGEST_INTERVAL_SECONDS))
            samples.append(product.json("stack", jvm.pid, expect=(WHOLE, PARTIAL)))
        jvm.ask()
    outcome = _judge(jdk, samples)
    outcome.output_correct = int(jvm.facts["rounds"]) > 0 and jvm.facts["wrong rounds"] == "0"
    return outcome


def _judge(jdk: Jdk, samples: list[Json]) -> Outcome:
    threads = [thread for sample in samples for thread in sample["threads"]]
    classes = {frame["class"] for thread in threads for frame in java_frames(thread)}
    sites = CallSites(jdk, programs.classes("Busy"), classes)
    outcome = Outcome(len(samples))
    for number, sample in enumerate(samples):
        java = [thread for thread in sample["threads"] if thread["java"]]
        admitted = [_admission(thread) for thread in java if not thread["complete"]]
        silent = [fault for thread in java if (fault := _hidden_fault(thread, sites))]
        missing = [f"{name}: missing" for name in _ENTRIES.keys() - {t["name"] for t in java}]
        unnamed = any("names of some threads" in warning for warning in sample["warnings"])
        (admitted if unnamed else silent).extend(missing)
        if silent or admitted:
            reasons = outcome.silent if silent else outcome.admitted
            reasons.append(f"sample {number}: {(silent or admitted)[0]}")
            _keep(sample, f"jdk{jdk.name}-{number}.json")
    outcome.calls_checked = sites.checked
    busy = (thread for thread in threads if thread["name"] == "busy")
    outcome.places = len({frame.get("pc") for thread in busy for frame in thread["frames"][:1]})
    return outcome


def _admission(thread: Json) -> str:
    top = ", ".join(f"{frame['kind']} {frame_name(frame)}" for frame in thread["frames"][:3])
    return f"{thread['name']}: {thread.get('stopped_because')} (top frames: {top})"


def _hidden_fault(thread: Json, sites: CallSites) -> str | None:
    """What is wrong with a stack, other than what it says itself."""
    name = thread["name"]
    if not thread["complete"]:
        return None if thread.get("stopped_because") else f"{name}: incomplete without a reason"
    methods = [frame_name(frame) for frame in java_frames(thread) if not frame.get("hidden")]
    # In the midst of a compaction, main may have lost its name. That is counted where it is missed.
    starts = (".run", _ENTRIES["main"]) if name == "(unnamed)" else (".run",)
    if name not in _CALLED_BY_THE_VM and methods and not methods[-1].endswith(starts):
        return f"{name}: starts at {methods[-1]}"
    if name in _ENTRIES and _ENTRIES[name] not in methods:
        return f"{name}: does not reach {_ENTRIES[name]}"
    gap = sites.first_gap(thread)
    return f"{name}: {gap}" if gap else None


def _keep(sample: Json, name: str) -> None:
    if directory := os.environ.get("JVMSCOPE_KEEP_SAMPLES"):
        Path(directory).mkdir(parents=True, exist_ok=True)
        (Path(directory) / name).write_text(json.dumps(sample, indent=1))
