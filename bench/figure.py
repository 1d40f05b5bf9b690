"""One line of the benchmark's report."""

import operator
from dataclasses import dataclass

_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    under: float | None = None

    def _bounds(self) -> list[tuple[str, float]]:
        bounds = {">=": self.at_least, ">": self.above, "<=": self.at_most, "<": self.under}
        return [(sign, bound) for sign, bound in bounds.items() if bound is not None]

    @property
    def holds(self) -> bool:
        return all(_TESTS[sign](self.value, bound) for sign, bound in self._bounds())

    def __str__(self) -> str:
        target = " and ".join(f"{sign} {bound:g}" for sign, bound in self._bounds())
        verdict = f"{'ok' if self.holds else 'MISSED'} ({target})" if target else ""
        return f"  {self.name:<44}{self.value:>9.2f} {self.unit:<3} {verdict:<17} {self.detail}"


def time_ratio(
    name: str,
    seconds: float,
    other_seconds: float,
    at_least: float | None = None,
    at_most: float | None = None,
    above: float | None = None,
    under: float | None = None,
) -> Figure:
    detail = f"{seconds * 1000:.1f} ms / {other_seconds * 1000:.1f} ms"
    return Figure(name, seconds / other_seconds, "x", detail, at_least, at_most, above, under)
