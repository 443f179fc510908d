import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Case = TypeVar("Case")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Spread:
    median: float
    min: float
    max: float

    @staticmethod
    def of(values: Iterable[float]) -> "Spread":
        ordered = sorted(values)
        return Spread(statistics.median(ordered), ordered[0], ordered[-1])

    def __format__(self, spec: str) -> str:
        return f"{self.median:{spec}} ({self.min:{spec}} to {self.max:{spec}})"


def interleaved(cases: Sequence[Case], rounds: int, run: Callable[[Case], Result]) -> list[dict[Case, Result]]:
    """Every other round runs backwards, so that a drift in the machine's speed favours no case."""
    return [{case: run(case) for case in cases[:: -1 if number % 2 else 1]} for number in range(rounds)]


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is always a value that was measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]
