"""Prints a summary as tables."""

from collections.abc import Callable, Sequence

from common.table import print_table, size
from recorder.summary import Figures, Summary
from recorder.variants import HEAP_DUMP

# None leaves the row out.
Cells = list[str] | None


def _time(row: Figures) -> Cells:
    if not (row.fixed_work and row.wall_s and row.cpu_s):
        return None
    ratios = [f"{ratio:.2f}" if ratio else "" for ratio in (row.wall_ratio, row.cpu_ratio)]
    return [f"{row.wall_s:.1f}", f"{row.cpu_s.median:.1f}", *ratios]


def _latency(row: Figures) -> Cells:
    return [f"{row.latency_p99_ms:.1f}"] if row.latency_p99_ms else None


def _snapshots(row: Figures) -> Cells:
    if not (taken := row.snapshots):
        return None
    pauses = [f"{ms:.1f}" for ms in (taken.pause_median_ms, taken.pause_p99_ms, taken.pause_max_ms)]
    cells = [f"{taken.per_run:.0f}", *pauses, size(taken.bytes_each)]
    if not (faults := row.faults):
        return [*cells, "", "", ""]
    counts = [f"{count:,.0f}" for count in (faults.program_per_run, faults.collector_per_run)]
    return [*cells, *counts, f"{faults.coarsened_share:.0%}"]


def _against_dump(row: Figures, figures: Sequence[Figures]) -> Cells:
    peers = (peer for peer in figures if (peer.workload, peer.variant) == (row.workload, HEAP_DUMP.name))
    dumps = next((peer.snapshots for peer in peers), None)
    if not (dumps and row.snapshots and row.faults):
        return None
    times = (dumps.pause_median_ms / row.snapshots.pause_median_ms, dumps.bytes_each / row.snapshots.bytes_each)
    return [f"{ratio:,.1f}" for ratio in times]


def _breakdown(row: Figures) -> Cells:
    return [f"{value:,.0f}" for value in vars(row.breakdown).values()] if row.breakdown else None


def _extra_cpu(row: Figures) -> Cells:
    if not (extra := row.extra_cpu):
        return None
    parts = [f"{share.median:.1%}" for share in (extra.child, extra.library, extra.kernel)]
    jvm = [f"{share.median:+.0%}" for share in (extra.compilers, extra.rest_of_jvm)]
    return [*parts, f"{extra.total:.1%}", f"{extra.total_before_exit:.1%}", *jvm]


def _writers(row: Figures) -> Cells:
    if not row.changes or row.named_changes is None:
        return None
    return [f"{row.changes:,}", f"{row.named_changes:,}", f"{row.named_changes / row.changes:.2%}"]


def _steady(row: Figures) -> Cells:
    if not (cost := row.steady):
        return None
    return [f"{cost.core_share:.2%}", f"{cost.extra_core_share:.2%}", f"{cost.extra_cpu_ms_per_epoch:.1f}"]


def _memory(row: Figures) -> Cells:
    if row.peak_pss_bytes is None or row.extra_pss_bytes is None:
        return None
    return [f"{count / 2**20:,.0f}" for count in (row.peak_pss_bytes, row.extra_pss_bytes)]


def print_summary(summary: Summary) -> None:
    def table(title: str, header: Sequence[str], cells_of: Callable[[Figures], Cells]) -> None:
        rows = [[row.workload, row.variant, *cells] for row in summary.figures if (cells := cells_of(row))]
        print_table(title, ["workload", "variant", *header], rows)

    table("Time: median (least to most)", ["wall s", "CPU s", "wall ratio", "CPU ratio"], _time)
    print_table(
        "Geometric mean of the median ratios",
        ["workloads", "variant", "wall ratio", "CPU ratio"],
        [
            [", ".join(row.workloads), row.variant, f"{row.wall_ratio:.2f}", f"{row.cpu_ratio:.2f}"]
            for row in summary.geometric_means
        ],
    )
    table("Latency at a fixed rate", ["p99 ms"], _latency)
    table(
        "Epochs after the initial state, and heap dumps. Counts are for one run. A pause is pause_ms plus tracking_ms.",
        ["count", "pause median ms", "p99", "max", "bytes each", "program faults", "collector faults", "coarsened"],
        _snapshots,
    )
    table(
        "A heap dump against an epoch",
        ["times the median pause", "times the bytes"],
        lambda row: _against_dump(row, summary.figures),
    )
    table(
        "Extra CPU, as a share of the JVM's own in the same run.\n"
        "The last two columns are the JVM's own against the plain run, and are as noisy as a wall ratio.",
        ["child", "library", "kernel", "sum", "sum before the exit", "compilers", "rest of the JVM"],
        _extra_cpu,
    )
    table(
        "The recorder's own account, in mean ms a run",
        ["faults", "stack walks", "pause", "GC tracking", "child"],
        _breakdown,
    )
    table("Changes from one state to the next, in all runs", ["changes", "with a named writer", "share"], _writers)
    table("CPU in the steady phase", ["share of a core", "beyond plain", "ms an epoch beyond plain"], _steady)
    print_table(
        "8 GiB live against 0.8 GiB",
        ["variant", "median pause ratio", "CPU ratio"],
        [
            [row.variant, f"{row.pause_ratio:.2f}", "too small" if row.cpu_ratio is None else f"{row.cpu_ratio:.2f}"]
            for row in summary.scaling
        ],
        labels=1,
    )
    table("Peak PSS of the process and its children, sampled in a run of its own", ["MiB", "beyond plain"], _memory)
