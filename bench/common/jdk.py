"""Finds JDKs, and keeps what they build in a cache."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from common.errors import BenchError, Unavailable
from common.packages import provided_by
from common.paths import CACHE
from common.process import output_of

EXTRA_JDKS = Path.home() / ".cache/heapreel/jdks"


def _cached(name: str, key: bytes, build: Callable[[Path], object]) -> Path:
    """A folder that `build` has filled. It appears only once it is whole."""
    folder = CACHE / f"{name}-{hashlib.sha256(key).hexdigest()[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            partial = Path(scratch, name)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: str

    @staticmethod
    def find(home: Path | None = None) -> "Jdk":
        """The one at `home`, or else the one on PATH."""
        javac = shutil.which(f"{home}/bin/javac" if home else "javac")
        if javac is None:
            raise BenchError(f"no javac in {home / 'bin' if home else 'PATH'}: install a JDK, or give --jdk")
        real_home = Path(javac).resolve().parent.parent
        release = real_home / "release"
        version = re.search(r'JAVA_VERSION="(.*)"', release.read_text() if release.exists() else "")
        if version is None:
            raise BenchError(f"{release} does not give the JDK's version")
        return Jdk(real_home, version[1])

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

        return class_path(_cached(source.stem, key, build))

    def sources(self) -> Path:
        """The JDK's own sources, with a folder for each module."""
        archive = provided_by(f"openjdk-{self.major}-source", self.home / "lib", "src.zip")

        def unpack(folder: Path) -> None:
            with zipfile.ZipFile(archive) as contents:
                contents.extractall(folder)

        return _cached("jdk-sources", repr(self).encode(), unpack)
