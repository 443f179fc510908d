"""Times VisualVM's heap library as it finds the biggest objects of an exported state."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from common.heapreel import Heapreel
from common.jdk import Jdk
from common.packages import provided_by
from common.paths import BENCH
from common.process import output_of

TIMED_OUT = 124


@dataclass(frozen=True)
class LibraryRun:
    wall_s: float
    peak_bytes: int
    map_bytes: int | None  # What the biggest HashMap retains. None if the run was stopped.


def biggest_by_visualvm(heapreel: Heapreel, jdk: Jdk, state: str, folder: Path, limit_s: int) -> LibraryRun:
    """With no index from an earlier run. The export is not timed."""
    library = provided_by("visualvm", Path("/usr/share/visualvm/visualvm/modules"), "*-lib-jfluid-heap.jar")
    timer = provided_by("time", Path("/usr/bin"), "time")
    reader = [jdk.java, "-cp", jdk.compile(BENCH / "java/HprofBiggest.java", [library]), "HprofBiggest"]
    work = folder / "visualvm"
    work.mkdir()
    dump, peak = work / "heap.hprof", work / "peak"
    output_of([str(heapreel.program), "export", state, "--hprof", str(dump)])
    command = [timer, "-q", "-f", "%M", "-o", peak, "timeout", limit_s, *reader, dump]
    start = time.monotonic()
    output = output_of([str(word) for word in command], (0, TIMED_OUT))
    wall_s = time.monotonic() - start
    maps = [int(line.split()[0]) for line in output.splitlines() if line.endswith(" java.util.HashMap")]
    run = LibraryRun(wall_s, int(peak.read_text()) * 1024, max(maps, default=None))
    shutil.rmtree(work)
    return run
