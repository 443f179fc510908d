"""The heapreel command."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from common.errors import BenchError
from common.process import output_of


@dataclass(frozen=True)
class Epoch:
    """The keys of `heapreel epochs --json` that benchmarks use."""

    cause: str
    pause_ms: float
    used_pages: int
    stored_bytes: int
    program_faults: int
    collector_faults: int
    fault_ms: float
    walk_ms: float
    tracking_ms: float
    child_cpu_ms: float
    coarsened: bool
    marks: list[str]


@dataclass(frozen=True)
class Verdict:
    ok: bool
    pages_checked: int


@dataclass(frozen=True)
class Heapreel:
    program: Path

    def require(self) -> None:
        if not (self.program.is_file() and os.access(self.program, os.X_OK)):
            raise BenchError(f"{self.program} is missing: build heapreel, or give --heapreel")

    def jar(self) -> Path:
        jar = self.program.resolve().parent.parent / "share/heapreel/heapreel.jar"
        if not jar.exists():
            raise BenchError(f"{jar} is missing: build heapreel, or give --heapreel")
        return jar

    def record_command(self, recording: Path, options: Sequence[str], command: Sequence[str]) -> list[str]:
        return [str(self.program), "record", "-o", str(recording), *options, "--", *command]

    def ask(self, question: str, recording: Path, statuses: Sequence[int] = (0,)) -> Any:
        return json.loads(output_of([str(self.program), question, str(recording), "--json"], statuses))

    def epochs(self, recording: Path) -> list[Epoch]:
        rows = self.ask("epochs", recording)
        try:
            return [Epoch(**{field.name: row[field.name] for field in fields(Epoch)}) for row in rows]
        except KeyError as key:
            raise BenchError(f"`heapreel epochs --json` gives no {key}") from key

    def verify(self, recording: Path) -> Verdict:
        result = self.ask("verify", recording, statuses=(0, 1))
        return Verdict(result["ok"], result["pages_checked"])
