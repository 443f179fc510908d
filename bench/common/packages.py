"""Installs Debian packages when they are first needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from common.errors import BenchError
from common.process import output_of


def provided_by(package: str, folder: Path, pattern: str) -> Path:
    """The file in `folder` that matches `pattern`, after installing `package` if there is none."""

    def find() -> Path | None:
        return next((path for path in sorted(folder.glob(pattern)) if path.exists()), None)

    if find() is None and shutil.which("apt-get"):
        print(f"installing {package}", file=sys.stderr)
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        if shutil.which(apt[0]):
            for step in (["update"], ["install", "-y", "--no-install-recommends", package]):
                subprocess.run(apt + step, stdout=sys.stderr, check=False)
    if found := find():
        return found
    raise BenchError(f"{folder / pattern} is missing: install the package {package}")


def debian_jar(package: str, pattern: str) -> Path:
    return provided_by(package, Path("/usr/share/java"), pattern)


def unpack_debian_source(package: str, folder: Path) -> Path:
    """Upstream's tree, from this system's archive and release. apt keeps its state in the empty `folder`."""
    targets = output_of(["apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Label: Debian"])
    if not targets:
        raise BenchError(f"apt knows no Debian archive to give the source of {package}: on Debian, run apt-get update")
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb-src [signed-by={keyring}] {targets.splitlines()[0]} main\n")
    for name in ("lists/partial", "no-sources", "tree"):
        (folder / name).mkdir(parents=True)
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "no-sources", "State::Lists": "lists", "Cache": ""}
    options = [f"-oDir::{key}={folder / name}" for key, name in places.items()]
    apt = ["env", "-C", str(folder), "apt-get", "-qq", *options]
    output_of([*apt, "update"])
    output_of([*apt, "source", "--download-only", "--tar-only", package])
    output_of(["tar", "xf", str(next(folder.glob("*.orig.tar.*"))), "-C", str(folder / "tree"), "--strip-components=1"])
    return folder / "tree"
