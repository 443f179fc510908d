"""Decides what runs when, and keeps the trials."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from common.errors import BenchError
from recorder.trial import Runner, Trial
from recorder.variants import PLAIN, SELF_CHECK, Variant
from recorder.workloads import Program, Workload


@dataclass
class Series:
    """Every run of one workload. A variant that fails is dropped, and the others go on."""

    workload: Workload
    program: Program
    runner: Runner
    timed: dict[Variant, list[Trial]] = field(default_factory=lambda: defaultdict(list))  # One a round.
    memory: dict[Variant, Trial] = field(default_factory=dict)
    verified: Trial | None = None
    failures: dict[Variant, str] = field(default_factory=dict)
    checksum: str | None = None

    def time(self, variants: Sequence[Variant], rounds: int) -> None:
        if self.workload.kind.steady:
            variants = [variant for variant in variants if variant is PLAIN or variant.cuts_epochs]
        for number in range(rounds):
            # Each round starts with another variant, so that none always follows the same one.
            first = number % len(variants)
            for variant in [*variants[first:], *variants[:first]]:
                if trial := self._run(variant, f"{number + 1}/{rounds}"):
                    self.timed[variant].append(trial)

    def sample_memory(self, variants: Sequence[Variant]) -> None:
        for variant in variants:
            if trial := self._run(variant, "memory", sample_memory=True):
                self.memory[variant] = trial

    def verify(self) -> None:
        self.verified = self._run(SELF_CHECK, "verify")

    def _run(self, variant: Variant, label: str, sample_memory: bool = False) -> Trial | None:
        if variant in self.failures or PLAIN in self.failures:
            return None
        heading = f"{self.workload.name} {variant.name} {label}"
        try:
            trial = self.runner.run(self.program, variant, sample_memory)
            self.checksum = self.checksum or trial.checksum
            if trial.checksum != self.checksum:
                raise BenchError(f"its checksum is {trial.checksum}, but the first run's was {self.checksum}")
        except BenchError as error:
            self.failures[variant] = str(error)
            print(f"{heading} failed: {error}", file=sys.stderr)
            return None
        print(f"{heading}: {trial.wall_s:.1f} s, {trial.cpu_s:.1f} s of CPU", file=sys.stderr)
        return trial
