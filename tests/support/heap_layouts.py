"""Every collector and layout of every JVM, as parameters of the heap's tests."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from support import jdks
from support.params import jdk_param

WIDE = ["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"]
LAYOUTS = {
    "usual": (8, []),
    "wide": (8, WIDE),
    "aligned": (8, ["-XX:ObjectAlignmentInBytes=16", "-Xint"]),
    "compact": (25, ["-XX:+UseCompactObjectHeaders"]),
    "compact-wide": (25, ["-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops"]),
}
OTHER_COLLECTORS = [
    ("8", "cms", ["-XX:+UseConcMarkSweepGC"]),
    ("17", "epsilon", ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC"]),
    ("11", "numa", ["-XX:+UseParallelGC", "-XX:+UseNUMA", "-XX:+ForceNUMA"]),
    (
        "25",
        "shenandoah-generational",
        ["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
    ),
]
OPENJ9 = {
    "gencon": ["-Xgcpolicy:gencon"],
    "optthruput": ["-Xgcpolicy:optthruput", "-Xcompactexplicitgc"],
    "balanced": ["-Xgcpolicy:balanced"],
    "arraylets": ["-Xgcpolicy:balanced", "-XXgc:disableVirtualLargeObjectHeap"],
    "metronome": ["-Xgcpolicy:metronome"],
}


def configurations() -> Iterator[tuple[jdks.Jdk, str, list[str]]]:
    for jdk in jdks.ALL:
        for collector in jdks.COLLECTORS:
            for layout, (since, flags) in LAYOUTS.items():
                has_layout = jdk.version >= since and (collector[0] != "z" or layout == "usual")
                has_layout &= layout not in ("aligned", "compact-wide") or collector == "g1"
                if (chosen := jdk.collector(collector)) and has_layout:
                    yield jdk, f"{collector}-{layout}", chosen + flags
    for name, collector, flags in OTHER_COLLECTORS:
        yield jdks.BY_NAME[name], collector, ["-XX:+IgnoreUnrecognizedVMOptions", *flags]
    for policy, flags in OPENJ9.items():
        yield jdks.OPENJ9, f"{policy}-usual", flags
        yield jdks.OPENJ9, f"{policy}-wide", [*flags, "-Xnocompressedrefs"]


def params(
    keep: Callable[[jdks.Jdk, str], object] = lambda jdk, name: True, *, quick: Collection[str]
) -> list[Any]:
    return [
        jdk_param(jdk, flags, suffix=f"-{name}", full=f"{jdk.name}-{name}" not in quick)
        for jdk, name, flags in configurations()
        if keep(jdk, name)
    ]
