"""One run of one workload in one variant."""

import contextlib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from common.errors import BenchError
from common.heapreel import Epoch, Heapreel
from common.paths import CACHE
from common.process import Process
from recorder.cpu_parts import CpuParts, Profiler
from recorder.named_writers import NamedWriters, count_named_writers
from recorder.observers import HeapDumps, PeakMemory
from recorder.variants import SELF_CHECK, Variant
from recorder.workloads import Program


@dataclass
class Trial:
    wall_s: float
    cpu_s: float
    checksum: str
    latency_p99_ms: float | None
    epochs: list[Epoch] = field(default_factory=list)
    dump_pauses_ms: list[float] = field(default_factory=list)
    dump_bytes: list[int] = field(default_factory=list)
    peak_pss_bytes: int = 0
    pages_checked: int = 0
    cpu_parts: CpuParts | None = None
    writers: NamedWriters | None = None


@dataclass(frozen=True)
class Runner:
    heapreel: Heapreel
    baseline: Heapreel
    timeout_s: float
    profiles: bool = False
    counts_writers: bool = False

    def run(self, program: Program, variant: Variant, sample_memory: bool = False) -> Trial:
        # Not in /tmp, which may be memory: recordings and dumps should meet a real disk.
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="run-", dir=CACHE) as name:
            scratch = Path(name)
            profiler = Profiler(scratch) if self.profiles else None
            with profiler or contextlib.nullcontext(), self._start(program, variant, scratch) as process:
                trial = self._measure(process, program, variant, scratch, sample_memory)
            if profiler:
                trial.cpu_parts = profiler.parts_of(process.pid)
            if variant.cuts_epochs:
                self._read_recordings(process, scratch, variant, trial)
            elif variant.record_options is not None and not any(scratch.glob("*.reel")):
                raise process.failure("left no recording")
            return trial

    def _start(self, program: Program, variant: Variant, scratch: Path) -> Process:
        files = scratch / "files"
        files.mkdir()
        command = program.command(files)
        if variant.record_options is not None:
            recorder = self.baseline if variant.uses_baseline else self.heapreel
            command = recorder.record_command(scratch / "run.reel", variant.record_options, command)
        environment = {}
        if variant.jvm_option:
            # Through the environment, since a command of the user's need not be java itself.
            option = variant.jvm_option.format(scratch=scratch)
            environment["JAVA_TOOL_OPTIONS"] = f'{os.environ.get("JAVA_TOOL_OPTIONS", "")} "{option}"'
        return Process(command, scratch / "output.log", self.timeout_s, environment)

    def _measure(
        self, process: Process, program: Program, variant: Variant, scratch: Path, sample_memory: bool
    ) -> Trial:
        dumps = HeapDumps(process.pid, scratch)
        memory = PeakMemory(process.pid)
        with contextlib.ExitStack() as observers:
            if variant.dumps_heap:
                observers.enter_context(dumps)
            if sample_memory:
                observers.enter_context(memory)
            phase = program.driver(process, scratch, self.timeout_s)
            usage = process.finish()
        return Trial(
            wall_s=usage.wall_s if phase.wall_s is None else phase.wall_s,
            cpu_s=usage.cpu_s if phase.cpu_s is None else phase.cpu_s,
            checksum=(process.reported("checksum") if program.prints_checksum else "") + phase.checksum,
            latency_p99_ms=phase.latency_p99_ms,
            dump_pauses_ms=dumps.pauses_ms() if variant.dumps_heap else [],
            dump_bytes=dumps.sizes,
            peak_pss_bytes=memory.pss_bytes,
        )

    def _read_recordings(self, process: Process, scratch: Path, variant: Variant, trial: Trial) -> None:
        """A recorder that never started, or gave up, would look cheap. Either fails the run."""
        recordings = sorted(scratch.glob("*.reel"))
        if not recordings:
            raise process.failure("left no recording")
        for recording in recordings:
            epochs = self.heapreel.epochs(recording)
            if not epochs or epochs[-1].cause != "exit":
                raise process.failure("left a recording that stops before the program's exit")
            trial.epochs += epochs
            if self.counts_writers:
                trial.writers = count_named_writers(self.heapreel, recording, len(epochs))
            if variant is SELF_CHECK:
                trial.pages_checked += self._verify(recording, epochs)

    def _verify(self, recording: Path, epochs: list[Epoch]) -> int:
        verdict = self.heapreel.verify(recording)
        used_pages = sum(epoch.used_pages for epoch in epochs)
        if not verdict.ok:
            raise BenchError("heapreel verify found damage")
        if verdict.pages_checked != used_pages:
            raise BenchError(f"heapreel verify checked {verdict.pages_checked:,} of {used_pages:,} used pages")
        return verdict.pages_checked
