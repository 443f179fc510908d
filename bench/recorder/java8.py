"""What the workloads need on JDK 8, where Debian's H2 and Tomcat 10 do not run."""

import shutil
import tempfile
from pathlib import Path

from common.cache import cached
from common.jdk import Jdk
from common.packages import debian_jar, unpack_debian_source
from common.paths import BENCH
from common.process import output_of

TOMCAT_PARTS = "annotations-api api catalina coyote jaspic-api jni juli servlet-api util util-scan".split()


def h2_classes(compiler: Jdk) -> Path:
    """The same H2, compiled for Java 8 from Debian's source. `compiler` must be new enough to read Debian's jars."""

    def build(classes: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            sources = unpack_debian_source("h2database", Path(folder)) / "src/main"
            # H2 loads these by name. They bring in the rest of the engine, and leave out the servlets and adapters.
            roots = [sources / "org/h2/Driver.java", *sources.glob("org/h2/store/fs/**/*.java")]
            flags = ["--release", "8", "-g", "-nowarn", "-encoding", "UTF-8", "-d", str(classes)]
            paths = ["-cp", str(debian_jar("libjts-java", "jts-core.jar")), "-sourcepath", str(sources)]
            output_of([str(compiler.home / "bin/javac"), *flags, *paths, *map(str, roots)])
            for resources in ("META-INF/services", "org/h2/res"):
                shutil.copytree(sources / resources, classes / resources)

    return cached("h2-for-8", repr(compiler).encode(), build)


def tomcat_jars() -> list[Path]:
    return [debian_jar("libtomcat9-java", f"tomcat9-{part}.jar") for part in TOMCAT_PARTS]


def tomcat_sources() -> Path:
    """bench/java, with the servlet API under the name that it has in Tomcat 9."""
    texts = {
        path.name: path.read_text().replace("jakarta.servlet", "javax.servlet")
        for path in sorted(BENCH.glob("java/*.java"))
    }

    def write(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).write_text(text)

    return cached("javax-sources", repr(texts).encode(), write)
