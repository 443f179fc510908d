"""Finds JDKs, and keeps what they build in a cache."""

import functools
import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common.cache import cached
from common.errors import BenchError, Unavailable
from common.packages import provided_by
from common.process import output_of

EXTRA_JDKS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapreel/jdks"
# Roughly the packages that later made up these modules.
MODULES_OF_8 = {
    "java.base": ("java/io/", "java/lang/", "java/net/", "java/nio/", "java/security/", "java/time/", "java/util/"),
    "java.desktop": ("java/awt/", "java/beans/", "javax/imageio/", "javax/print/", "javax/sound/", "javax/swing/"),
    "java.xml": ("com/sun/org/apache/", "javax/xml/parsers/", "javax/xml/transform/", "org/w3c/", "org/xml/"),
}


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: str

    @staticmethod
    @functools.cache
    def find(home: Path | None = None) -> "Jdk":
        """The one at `home`, or else the one on PATH."""
        javac = shutil.which(f"{home}/bin/javac" if home else "javac")
        if javac is None:
            raise BenchError(f"no javac in {home / 'bin' if home else 'PATH'}: install a JDK, or give --jdk")
        real_home = Path(javac).resolve().parent.parent
        # Not every JDK 8 has a release file.
        banner = subprocess.run([javac, "-version"], capture_output=True, text=True, check=False)
        version = re.search(r"^javac (\d\S*)", banner.stdout + banner.stderr, re.MULTILINE)
        if version is None:
            raise BenchError(f"{javac} does not give its version")
        return Jdk(real_home, version[1])

    @staticmethod
    def of_release(major: int) -> "Jdk":
        """The one on PATH if it is that release, or else that of the tests."""
        if Jdk.find().major == major:
            return Jdk.find()
        if not (EXTRA_JDKS / str(major)).exists():
            raise BenchError(f"JDK {major} is not in {EXTRA_JDKS}: see scripts/setup soak")
        return Jdk.find(EXTRA_JDKS / str(major))

    @property
    def major(self) -> int:
        return int(re.split(r"\D", self.version.removeprefix("1."))[0])

    @property
    def java(self) -> str:
        return str(self.home / "bin/java")

    def at_least(self, major: int) -> "Jdk":
        """This JDK if it will do, or else the oldest of the tests' JDKs that will."""
        if self.major >= major:
            return self
        installed = (javac.parent.parent.name for javac in EXTRA_JDKS.glob("*/bin/javac"))
        if newer := [int(name) for name in installed if name.isdigit() and int(name) >= major]:
            return Jdk.find(EXTRA_JDKS / str(min(newer)))
        raise Unavailable(f"it needs JDK {major} or later, in {EXTRA_JDKS} or as --jdk")

    def compile(self, source: Path, jars: Sequence[Path] = ()) -> str:
        """Compiles `source` and whatever it uses of the files beside it. Returns the class path to run it with."""
        key = repr((self, jars)).encode() + b"".join(path.read_bytes() for path in sorted(source.parent.glob("*.java")))

        def class_path(classes: Path) -> str:
            return os.pathsep.join(map(str, [classes, *jars]))

        def build(classes: Path) -> None:
            paths = ["-d", str(classes), "-cp", class_path(classes), "-sourcepath", str(source.parent)]
            output_of([str(self.home / "bin/javac"), *paths, str(source)])

        return class_path(cached(source.stem, key, build))

    def sources(self) -> Path:
        """The JDK's own sources, with a folder for each module. For JDK 8, only those of MODULES_OF_8."""
        if self.major == 8:
            return cached("jdk-sources", repr((self, MODULES_OF_8)).encode(), self._unpack_as_modules)
        archive = provided_by(f"openjdk-{self.major}-source", self.home / "lib", "src.zip")

        def unpack(folder: Path) -> None:
            with zipfile.ZipFile(archive) as contents:
                contents.extractall(folder)

        return cached("jdk-sources", repr(self).encode(), unpack)

    def _unpack_as_modules(self, folder: Path) -> None:
        with zipfile.ZipFile(provided_by("openjdk-8-source", self.home, "src.zip")) as contents:
            for module, packages in MODULES_OF_8.items():
                members = [name for name in contents.namelist() if name.startswith(packages)]
                contents.extractall(folder / module, members)
