"""One line of the benchmark's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def holds(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        too_high = self.at_most is not None and self.value > self.at_most
        return not (too_low or too_high)

    def __str__(self) -> str:
        bounds = ((">=", self.at_least), ("<=", self.at_most))
        target = " and ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        verdict = f"{'ok' if self.holds else 'MISSED'} ({target})" if target else ""
        return f"  {self.name:<44}{self.value:>9.2f} {self.unit:<3} {verdict:<17} {self.detail}"


def time_ratio(
    name: str,
    seconds: float,
    other_seconds: float,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Figure:
    detail = f"{seconds * 1000:.1f} ms / {other_seconds * 1000:.1f} ms"
    return Figure(name, seconds / other_seconds, "x", detail, at_least, at_most)
