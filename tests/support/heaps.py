"""Accounts of a heap: the JVM's histogram, ours, and VisualVM's reading of a dump."""

import re
import subprocess
import zipfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import programs
from support.jdks import DEBIAN, Jdk
from support.jvm import PATIENCE_SECONDS, Jvm, Launcher
from support.paths import CACHE, PROGRAMS
from support.product import Json

VISUALVM = (
    CACHE / "visualvm/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
)
Histogram = dict[str, tuple[int, int]]


def launch_as_agent(
    launch: Launcher, jdk: Jdk, program: str, *arguments: object, **options: Any
) -> Jvm:
    """Runs a program as its own agent, so that it can measure objects."""

    def build(output: Path) -> None:
        with zipfile.ZipFile(output / "agent.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Premain-Class: {program}\n")

    agent = programs.built(f"{program}-agent", build) / "agent.jar"
    flags = [f"-javaagent:{agent}", "-Xmx160m", *options.pop("flags", ())]
    if not jdk.is_hotspot:
        # Its attach thread allocates whenever any JVM of the machine is attached to.
        flags.append("-Dcom.ibm.tools.attach.enable=no")
        flags.append("--add-opens=java.base/openj9.internal.tools.attach.target=ALL-UNNAMED")
    jvm = launch(jdk, program, *arguments, flags=flags, **options)
    jvm.wait_idle()
    return jvm


def launch_populated(launch: Launcher, jdk: Jdk, *arguments: str, **options: Any) -> Jvm:
    """Its facts are in `known_objects`."""
    return launch_as_agent(launch, jdk, "Populated", *arguments, jni=["populated"], **options)


def known_objects(jvm: Jvm) -> Histogram:
    facts = {name: value.split() for name, value in jvm.facts.items() if "$" in name}
    return {name: (int(count), int(size)) for name, (count, size) in facts.items()}


def _summed(rows: list[tuple[str, int, int]]) -> Histogram:
    counts, sizes = Counter[str](), Counter[str]()
    for name, count, size in rows:
        counts[name] += count
        sizes[name] += size
    return {name: (counts[name], sizes[name]) for name in counts}


def our_histogram(answer: Json) -> Histogram:
    return _summed([(row["class"], row["count"], row["bytes"]) for row in answer["classes"]])


def own_histogram(jvm: Jvm) -> Histogram:
    """With the garbage, so that asking for it collects none."""
    if jvm.jdk.is_hotspot:
        text = jvm.tool("jcmd", "GC.class_histogram", "-all")
    else:
        jvm.ask("histogram")
        text = jvm.facts["histogram"]
    rows = re.findall(r"^ *\d+:? +(\d+) +(\d+) +(\S+)", text, re.MULTILINE)
    return _summed([(name, int(count), int(size)) for count, size, name in rows])


def visualvm_command(tool: str, *arguments: object, flags: Sequence[str] = ()) -> list[str]:
    """Runs a class of tests/tools with VisualVM's library."""
    assert VISUALVM.exists(), f"{VISUALVM} is missing: run ./dev test"
    source = PROGRAMS.parent / f"tools/{tool}.java"

    def build(output: Path) -> None:
        command: list[str | Path] = [DEBIAN.tool("javac"), "-cp", VISUALVM, "-d", output, source]
        subprocess.run(command, check=True)

    classes = programs.built(f"{tool}-{source.stat().st_mtime_ns}", build)
    java = [str(DEBIAN.tool("java")), *flags, "-cp", f"{VISUALVM}:{classes}"]
    return [*java, tool, *map(str, arguments)]


def read_dump(dump: Path, *paths: str) -> dict[str, list[list[str]]]:
    """The facts that tools/ReadHprof.java prints, by kind."""
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]
    result = subprocess.run(
        visualvm_command("ReadHprof", dump, *paths, flags=options),
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    facts = defaultdict(list)
    for line in result.stdout.splitlines():
        kind, *parts = line.split("\t")
        facts[kind].append(parts)
    return facts
