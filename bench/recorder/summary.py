"""Turns trials into figures. The fields of these classes are the keys of the JSON output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, mean, median

from common.heapreel import Epoch
from common.stats import Spread, percentile
from recorder.cpu_parts import Samples
from recorder.schedule import Series
from recorder.trial import Trial
from recorder.variants import PLAIN, VARIANTS, Variant
from recorder.workloads import SCALING_LARGE, SCALING_SMALL, Kind


@dataclass(frozen=True)
class Snapshots:
    """Epochs or heap dumps, pooled over the runs."""

    per_run: float
    pause_median_ms: float
    pause_p99_ms: float
    pause_max_ms: float
    bytes_each: float

    @staticmethod
    def of(runs: int, pauses_ms: Sequence[float], sizes: Sequence[int]) -> "Snapshots":
        return Snapshots(len(sizes) / runs, median(pauses_ms), percentile(pauses_ms, 99), max(pauses_ms), mean(sizes))


@dataclass(frozen=True)
class Faults:
    program_per_run: float
    collector_per_run: float
    coarsened_share: float


@dataclass(frozen=True)
class Breakdown:
    """The recorder's own account, in means a run."""

    faults_ms: float  # In the handler, less the walks.
    stack_walks_ms: float
    pause_ms: float
    collection_tracking_ms: float
    child_ms: float


@dataclass(frozen=True)
class ExtraCpu:
    """Shares of what the JVM used itself in the same run, kernel included."""

    child: Spread
    library: Spread
    kernel: Spread
    total: Spread
    total_before_exit: Spread
    # Against the plain run, and so as noisy as a wall ratio. Compilers that never catch up work as long as the run lasts.
    compilers: Spread
    rest_of_jvm: Spread


@dataclass(frozen=True)
class SteadyCost:
    core_share: Spread  # Of the whole process, the JVM's own work included.
    extra_core_share: Spread
    extra_cpu_ms_per_epoch: Spread


@dataclass
class Figures:
    """Of one workload in one variant. What does not apply, or was not measured, is None."""

    workload: str
    variant: str
    fixed_work: bool  # False if it runs for a fixed time instead.
    wall_s: Spread | None = None
    cpu_s: Spread | None = None
    wall_ratio: Spread | None = None
    cpu_ratio: Spread | None = None
    latency_p99_ms: Spread | None = None
    snapshots: Snapshots | None = None
    faults: Faults | None = None
    breakdown: Breakdown | None = None
    extra_cpu: ExtraCpu | None = None
    changes: int | None = None
    named_changes: int | None = None
    steady: SteadyCost | None = None
    peak_pss_bytes: int | None = None
    extra_pss_bytes: int | None = None


@dataclass(frozen=True)
class GeometricMean:
    variant: str
    workloads: list[str]
    wall_ratio: float
    cpu_ratio: float


@dataclass(frozen=True)
class Scaling:
    """The large live set against the small one."""

    variant: str
    pause_ratio: float
    cpu_ratio: float | None  # None if the small one's cost was lost in noise.


# A variant's trial, and the plain one of the same round.
Pair = tuple[Trial, Trial]


def _counted_epochs(trial: Trial, kind: Kind) -> list[Epoch]:
    """Without the initial state, and in a steady workload only those between its marks."""
    if not kind.steady:
        return [epoch for epoch in trial.epochs if epoch.cause != "start"]
    marked = {mark: index for index, epoch in enumerate(trial.epochs) for mark in epoch.marks}
    return trial.epochs[marked["begin"] + 1 : marked["end"]] if {"begin", "end"} <= marked.keys() else []


def _breakdown(pairs: Sequence[Pair]) -> Breakdown:
    def per_run(figure: Callable[[Epoch], float]) -> float:
        return sum(figure(epoch) for trial, _ in pairs for epoch in trial.epochs) / len(pairs)

    return Breakdown(
        faults_ms=per_run(lambda epoch: epoch.fault_ms - epoch.walk_ms),
        stack_walks_ms=per_run(lambda epoch: epoch.walk_ms),
        pause_ms=per_run(lambda epoch: epoch.pause_ms),
        collection_tracking_ms=per_run(lambda epoch: epoch.tracking_ms),
        child_ms=per_run(lambda epoch: epoch.child_cpu_ms),
    )


def _shares(run: Samples, plain: Samples) -> tuple[float, float, float]:
    """Of the child, the library and the kernel. The plain run only tells how much of the kernel's is the JVM's own."""
    own_kernel_s = run.jvm_s * plain.kernel_s / plain.jvm_s
    own_s = run.jvm_s + own_kernel_s
    return run.child_s / own_s, run.library_s / own_s, (run.kernel_s - own_kernel_s) / own_s


def _extra_cpu(pairs: Sequence[Pair]) -> ExtraCpu | None:
    parts = [(run.cpu_parts, plain.cpu_parts.whole) for run, plain in pairs if run.cpu_parts and plain.cpu_parts]
    if not parts:
        return None
    shares = [_shares(run.whole, plain) for run, plain in parts]
    child, library, kernel = (Spread.of(column) for column in zip(*shares))
    return ExtraCpu(
        child,
        library,
        kernel,
        Spread.of(sum(each) for each in shares),
        Spread.of(sum(_shares(run.before_exit, plain)) for run, plain in parts),
        Spread.of((run.whole.compilers_s - plain.compilers_s) / plain.jvm_s for run, plain in parts),
        Spread.of((run.whole.rest_of_jvm_s - plain.rest_of_jvm_s) / plain.jvm_s for run, plain in parts),
    )


def _steady_cost(pairs: Sequence[Pair], epochs_per_run: float) -> SteadyCost:
    return SteadyCost(
        Spread.of(trial.cpu_s / trial.wall_s for trial, _ in pairs),
        Spread.of(trial.cpu_s / trial.wall_s - plain.cpu_s / plain.wall_s for trial, plain in pairs),
        Spread.of(1000 * (trial.cpu_s - plain.cpu_s) / epochs_per_run for trial, plain in pairs),
    )


def _add_timings(figures: Figures, kind: Kind, pairs: Sequence[Pair]) -> None:
    trials = [trial for trial, _ in pairs]
    figures.wall_s = Spread.of(trial.wall_s for trial in trials)
    figures.cpu_s = Spread.of(trial.cpu_s for trial in trials)
    if kind.fixed_work and figures.variant != PLAIN.name:
        figures.wall_ratio = Spread.of(trial.wall_s / plain.wall_s for trial, plain in pairs)
        figures.cpu_ratio = Spread.of(trial.cpu_s / plain.cpu_s for trial, plain in pairs)
        figures.extra_cpu = _extra_cpu(pairs)
    if writers := [trial.writers for trial in trials if trial.writers]:
        figures.changes = sum(each.changes for each in writers)
        figures.named_changes = sum(each.named for each in writers)
    if latencies := [trial.latency_p99_ms for trial in trials if trial.latency_p99_ms is not None]:
        figures.latency_p99_ms = Spread.of(latencies)
    if sizes := [size for trial in trials for size in trial.dump_bytes]:
        figures.snapshots = Snapshots.of(len(trials), [ms for trial in trials for ms in trial.dump_pauses_ms], sizes)
    if epochs := [epoch for trial in trials for epoch in _counted_epochs(trial, kind)]:
        pauses_ms = [epoch.pause_ms + epoch.tracking_ms for epoch in epochs]
        figures.snapshots = Snapshots.of(len(trials), pauses_ms, [epoch.stored_bytes for epoch in epochs])
        figures.faults = Faults(
            sum(epoch.program_faults for epoch in epochs) / len(trials),
            sum(epoch.collector_faults for epoch in epochs) / len(trials),
            sum(epoch.coarsened for epoch in epochs) / len(epochs),
        )
        if kind.steady:
            figures.steady = _steady_cost(pairs, figures.snapshots.per_run)
        elif kind.fixed_work:
            figures.breakdown = _breakdown(pairs)


def _figures_of(series: Series, variant: Variant) -> Figures | None:
    figures = Figures(series.workload.name, variant.name, series.workload.kind.fixed_work)
    if pairs := list(zip(series.timed.get(variant, []), series.timed.get(PLAIN, []))):
        _add_timings(figures, series.workload.kind, pairs)
    if variant in series.memory and PLAIN in series.memory:
        figures.peak_pss_bytes = series.memory[variant].peak_pss_bytes
        figures.extra_pss_bytes = figures.peak_pss_bytes - series.memory[PLAIN].peak_pss_bytes
    return figures if pairs or figures.peak_pss_bytes is not None else None


def _geometric_mean(variant: str, real: Sequence[Figures]) -> GeometricMean | None:
    ratios = [
        (row.workload, row.wall_ratio.median, row.cpu_ratio.median)
        for row in real
        if row.variant == variant and row.wall_ratio and row.cpu_ratio
    ]
    if len(ratios) < 2:
        return None
    names, wall, cpu = zip(*ratios)
    return GeometricMean(variant, list(names), geometric_mean(wall), geometric_mean(cpu))


def _scaling(variant: str, figures: Sequence[Figures]) -> Scaling | None:
    rows = {row.workload: row for row in figures if row.variant == variant}
    small, large = rows.get(SCALING_SMALL.name), rows.get(SCALING_LARGE.name)
    if not (small and small.snapshots and small.steady and large and large.snapshots and large.steady):
        return None
    small_cpu_ms, large_cpu_ms = small.steady.extra_cpu_ms_per_epoch.median, large.steady.extra_cpu_ms_per_epoch.median
    pause_ratio = large.snapshots.pause_median_ms / small.snapshots.pause_median_ms
    return Scaling(variant, pause_ratio, large_cpu_ms / small_cpu_ms if small_cpu_ms > 0 else None)


@dataclass(frozen=True)
class Summary:
    figures: list[Figures]
    geometric_means: list[GeometricMean]
    scaling: list[Scaling]

    @staticmethod
    def of(all_series: Sequence[Series]) -> "Summary":
        figures = [
            row
            for series in all_series
            for variant in VARIANTS
            if variant not in series.failures and (row := _figures_of(series, variant))
        ]
        real_names = {series.workload.name for series in all_series if series.workload.kind is Kind.REAL}
        real = [row for row in figures if row.workload in real_names]
        return Summary(
            figures,
            [means for variant in VARIANTS if (means := _geometric_mean(variant.name, real))],
            [ratios for variant in VARIANTS if (ratios := _scaling(variant.name, figures))],
        )
