"""The programs that are measured. Their sources are in bench/java."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from common.heapreel import Heapreel
from common.jdk import Jdk
from common.packages import debian_jar
from common.paths import BENCH
from recorder import java8
from recorder.drivers import Driver, load_shop, run_to_end, watch_steady_phase

SOURCES = BENCH / "java"


class Kind(Enum):
    REAL = auto()  # These make up the geometric mean.
    OTHER = auto()
    LATENCY = auto()  # From here on they run for a fixed time, so a wall ratio would say nothing.
    IDLE = auto()
    SCALING = auto()

    @property
    def fixed_work(self) -> bool:
        return self in (Kind.REAL, Kind.OTHER)

    @property
    def steady(self) -> bool:
        return self in (Kind.IDLE, Kind.SCALING)


@dataclass(frozen=True)
class Program:
    """A workload that is ready to run."""

    command: Callable[[Path], Sequence[str]]  # Given an empty folder that it may write to.
    driver: Driver = run_to_end
    prints_checksum: bool = True


@dataclass(frozen=True)
class Toolchain:
    jdk_home: Path | None
    collector: str
    heapreel: Heapreel
    size: float = 1  # The share of their work that the real workloads do.
    jvm_flags: tuple[str, ...] = ()

    def jdk(self, at_least: int = 8) -> Jdk:
        return Jdk.find(self.jdk_home).at_least(at_least)

    def java(
        self, main: str, jars: Sequence[Path] = (), heap: str = "2g", at_least: int = 8, sources: Path = SOURCES
    ) -> list[str]:
        jdk = self.jdk(at_least)
        class_path = jdk.compile(sources / f"{main}.java", jars)
        flags = [f"-XX:+Use{self.collector}GC", f"-Xms{heap}", f"-Xmx{heap}", f"-Dsize={self.size}", *self.jvm_flags]
        return [jdk.java, *flags, "-cp", class_path, main]


@dataclass(frozen=True)
class Workload:
    name: str
    kind: Kind
    summary: str
    prepare: Callable[[Toolchain], Program]


def fixed(command: Sequence[str], driver: Driver = run_to_end) -> Program:
    return Program(lambda _: command, driver)


def h2_engine(jdk: Jdk) -> Path:
    return java8.h2_classes(Jdk.find().at_least(17)) if jdk.major == 8 else debian_jar("libh2-java", "h2.jar")


def h2(tools: Toolchain) -> Program:
    return fixed(tools.java("H2Bank", [h2_engine(tools.jdk())]))


def lucene(tools: Toolchain) -> Program:
    java = tools.java("LuceneSearch", [debian_jar("liblucene8-java", "lucene-core-8*.jar")])
    modules = [str(tools.jdk().sources() / name) for name in ("java.base", "java.desktop", "java.xml")]
    return Program(lambda folder: [*java, str(folder), *modules])


def javac(tools: Toolchain) -> Program:
    java = tools.java("JavacBuild")
    module = tools.jdk().sources() / "java.xml"
    return Program(lambda folder: [*java, str(module), str(folder)])


def xalan(tools: Toolchain) -> Program:
    jars = [debian_jar("libxalan2-java", name) for name in ("xalan2.jar", "serializer.jar")]
    return fixed(tools.java("XalanReports", jars))


def rhino(tools: Toolchain) -> Program:
    return fixed(tools.java("RhinoWords", [debian_jar("librhino-java", "js.jar")]))


def tomcat(tools: Toolchain, closed_loop: int, fixed_rate: int = 0, per_second: int = 0) -> Program:
    jdk = tools.jdk()
    if jdk.major == 8:
        sources, jars = java8.tomcat_sources(), java8.tomcat_jars()
    else:
        sources, jars = SOURCES, [
            debian_jar("libtomcat10-embed-java", "tomcat10-embed-core.jar"),
            debian_jar("libjakarta-annotation-api-java", "jakarta*annotation-api.jar"),
        ]
    server = tools.java("ShopServer", jars, sources=sources)
    # The generator shares the machine, so its own compiler and collector are kept small.
    flags = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m"]
    generator = [jdk.java, *flags, "-cp", jdk.compile(sources / "ShopLoad.java", jars), "ShopLoad"]
    return Program(lambda folder: [*server, str(folder)], load_shop(generator, closed_loop, fixed_rate, per_second))


def tomcat_throughput(tools: Toolchain) -> Program:
    return tomcat(tools, closed_loop=round(300_000 * tools.size))


def steady(tools: Toolchain, heap: str, live_mib: int, seconds: int, writes_per_second: int) -> Program:
    java = tools.java("Steady", [tools.heapreel.jar()], heap)
    return fixed([*java, str(live_mib), str(seconds), str(writes_per_second)], watch_steady_phase)


def scaling(name: str, live_mib: int) -> Workload:
    summary = f"2,000 writes a second with {live_mib:,} MiB live in a 13 GiB heap"
    return Workload(name, Kind.SCALING, summary, lambda tools: steady(tools, "13g", live_mib, 15, 2000))


def own_command(command: Sequence[str]) -> Workload:
    return Workload("command", Kind.OTHER, "", lambda _: Program(lambda _: command, prints_checksum=False))


SCALING_SMALL = scaling("scaling-small", 819)
SCALING_LARGE = scaling("scaling-large", 8192)

WORKLOADS = [
    Workload("h2", Kind.REAL, "H2 in memory: 500,000 rows, then random transfers", h2),
    Workload("lucene", Kind.REAL, "Lucene indexes and searches the sources of three JDK modules", lucene),
    Workload("javac", Kind.REAL, "javac compiles java.xml", javac),
    Workload(
        "tomcat-throughput", Kind.REAL, "a shop on embedded Tomcat, in a closed loop on 127.0.0.1", tomcat_throughput
    ),
    Workload(
        "tomcat-latency",
        Kind.LATENCY,
        "the same shop, warmed up, at 2,000 requests a second for 10 s",
        lambda tools: tomcat(tools, closed_loop=150_000, fixed_rate=20_000, per_second=2000),
    ),
    Workload("xalan", Kind.OTHER, "Xalan turns lists of orders into reports", xalan),
    Workload("rhino", Kind.OTHER, "Rhino runs a script that indexes words", rhino),
    Workload(
        "virtual-threads",
        Kind.OTHER,
        "20,000 virtual threads pass messages; needs JDK 21 or later",
        lambda tools: fixed(tools.java("VirtualThreads", at_least=21)),
    ),
    Workload("allocation", Kind.OTHER, "small objects that die young", lambda tools: fixed(tools.java("Allocation"))),
    Workload("random-writes", Kind.OTHER, "over 512 MiB", lambda tools: fixed(tools.java("RandomWrites"))),
    Workload("idle", Kind.IDLE, "asleep for 15 s with 64 MiB live", lambda tools: steady(tools, "2g", 64, 15, 0)),
    SCALING_SMALL,
    SCALING_LARGE,
]

GROUPS = {
    "tomcat": ["tomcat-throughput", "tomcat-latency"],
    "held-out": ["xalan", "rhino"],  # Tune nothing on these.
    "scaling": [SCALING_SMALL.name, SCALING_LARGE.name],
    "real": [workload.name for workload in WORKLOADS if workload.kind is Kind.REAL],
}
