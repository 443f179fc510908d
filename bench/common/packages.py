"""Installs Debian packages when they are first needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from common.errors import BenchError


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
