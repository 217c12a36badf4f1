"""One measured figure and how it stands against its target."""

from dataclasses import dataclass
from statistics import median

HEADER = "| What | Measured | Worst | Target | |\n|---|--:|--:|--:|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    samples: list[float]
    unit: str = "ms"
    limit: float | None = None
    # Where a limit that depends on another figure comes from.
    basis: str = ""

    @property
    def value(self) -> float:
        return median(self.samples)

    @property
    def is_missed(self) -> bool:
        return self.limit is not None and self.value > self.limit

    def amount(self, number: float) -> str:
        return f"{number:,.0f} {self.unit}" if number >= 100 else f"{number:.3g} {self.unit}"

    def row(self) -> str:
        worst = self.amount(max(self.samples)) if len(self.samples) > 1 else ""
        target, verdict = "", ""
        if self.limit is not None:
            target = self.amount(self.limit) + (f" ({self.basis})" if self.basis else "")
            verdict = "**missed**" if self.is_missed else "met"
        return f"| {self.name} | {self.amount(self.value)} | {worst} | {target} | {verdict} |"
