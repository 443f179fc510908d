"""Runs a command as a user at a terminal would, since only then does heapreel show progress."""

import contextlib
import os
import pty
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common.errors import BenchError


@dataclass(frozen=True)
class TerminalRun:
    wall_s: float
    peak_bytes: int  # Never less than this script's own, which a child starts with.
    showed_progress: bool
    output: str


def run_at_terminal(command: Sequence[str], cache: Path | None = None) -> TerminalRun:
    environment = {**os.environ, "HEAPREEL_CACHE": str(cache or "off")}
    screen, terminal = pty.openpty()
    with tempfile.TemporaryFile() as output, open(screen, "rb", buffering=0) as reader:
        start = time.monotonic()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=terminal, env=environment)
        os.close(terminal)
        shown = b""
        # Reading fails once the command has closed its end.
        with contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise BenchError(f"{shlex.join(command)} failed: {shown.decode(errors='replace').strip()}")
        output.seek(0)
        return TerminalRun(wall_s, usage.ru_maxrss * 1024, b"%" in shown, output.read().decode())
