"""The ways in which a workload is run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    name: str
    summary: str
    record_options: tuple[str, ...] | None = None  # None runs without heapreel.
    jvm_option: str = ""  # {scratch} stands for the run's folder.
    dumps_heap: bool = False
    uses_baseline: bool = False

    @property
    def cuts_epochs(self) -> bool:
        return self.record_options is not None and "--paused" not in self.record_options


PLAIN = Variant("plain", "nothing added; always run, as the base of every ratio")
RECORD = Variant("record", "heapreel record, at its defaults", ())
HEAP_DUMP = Variant(
    "heap-dump",
    "jcmd GC.heap_dump, a second after the last one ended; needs JDK 17 or later",
    jvm_option="-Xlog:safepoint:file={scratch}/safepoints-%p.log::filecount=0",
    dumps_heap=True,
)
SELF_CHECK = Variant("self-check", "heapreel record --self-check", ("--self-check",))

VARIANTS = [
    PLAIN,
    RECORD,
    Variant("baseline", "the same with the build that --baseline names, which it needs", (), uses_baseline=True),
    Variant("overhead-5", "heapreel record --overhead 5%", ("--overhead", "5%")),
    Variant("record-100ms", "heapreel record --interval 100ms", ("--interval", "100ms")),
    Variant("paused", "heapreel record --paused, never started", ("--paused",)),
    HEAP_DUMP,
    Variant("jfr", "Flight Recorder, at its defaults", jvm_option="-XX:StartFlightRecording=filename={scratch}"),
]
