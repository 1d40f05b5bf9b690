"""What `jvmscope why` answers. These are copies, and outlast their moment."""

from dataclasses import dataclass

from . import _abi
from ._session import decoded


@dataclass(frozen=True)
class Finding:
    id: str
    problem: bool
    """Otherwise a note, which a healthy JVM may have too."""
    certain: bool
    summary: str
    threads: list[str]
    evidence: list[str]
    next: list[str]
    """Command lines."""


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    """Problems first, and causes before their consequences."""
    not_checked: dict[str, str]
    """The reason for each area that could not be checked."""


def _texts(texts: _abi.Texts) -> list[str]:
    return [decoded(text) for text in texts.items[: texts.count]]


def _finding(report: _abi.Finding) -> Finding:
    lists = (_texts(texts.contents) for texts in (report.threads, report.evidence, report.next))
    return Finding(
        decoded(report.id), report.problem, report.certain, decoded(report.summary), *lists
    )


def diagnosis(report: _abi.Findings) -> Diagnosis:
    areas = [area.contents for area in report.areas[: report.area_count]]
    return Diagnosis(
        [_finding(item.contents) for item in report.items[: report.count]],
        {decoded(it.name): decoded(it.unchecked_because) for it in areas if it.unchecked_because},
    )
