"""Runs one measured command."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from common.errors import BenchError

POLL_S = 0.02


@dataclass(frozen=True)
class Usage:
    """Of a process and the children that it waited for, which include the recorder's."""

    wall_s: float
    cpu_s: float


class Process:
    """A command with its output in a file. Leaving its `with` block ends whatever is left of it."""

    def __init__(
        self, command: Sequence[str], log: Path, timeout_s: float, environment: Mapping[str, str] | None = None
    ) -> None:
        self._command = shlex.join(command)
        self._log = log
        self._timed_out = False
        self._start = time.monotonic()
        try:
            with log.open("wb") as output:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **(environment or {})},
                    start_new_session=True,
                )
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        self.pid = self._child.pid
        self._deadline = threading.Timer(timeout_s, self._time_out)
        self._deadline.start()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline.cancel()
        if self._child.returncode is None:
            self._kill()
            self._child.wait()

    def finish(self) -> Usage:
        """Closes its input and waits for it to succeed."""
        assert self._child.stdin is not None
        self._child.stdin.close()
        _, status, usage = os.wait4(self.pid, 0)
        wall_s = time.monotonic() - self._start
        self._deadline.cancel()
        self._child.returncode = os.waitstatus_to_exitcode(status)
        if self._child.returncode != 0:
            raise self.failure(f"ended with status {self._child.returncode}")
        return Usage(wall_s, usage.ru_utime + usage.ru_stime)

    def tell(self, line: str) -> None:
        assert self._child.stdin is not None
        self._child.stdin.write(f"{line}\n".encode())
        self._child.stdin.flush()

    def reported(self, key: str) -> str:
        """Waits for a line of output that is `key`, or `key VALUE`, and returns the value."""
        line = re.compile(rf"^{re.escape(key)}(?: (.*))?\n", re.MULTILINE)
        while True:
            ended = self._has_ended()
            if match := line.search(self._output()):
                return match[1] or ""
            if ended:
                raise self.failure(f"ended without printing '{key}'")
            time.sleep(POLL_S)

    def failure(self, what: str) -> BenchError:
        tail = "".join(f"\n    {line}" for line in self._output().splitlines()[-15:])
        return BenchError(f"{'ran past the timeout' if self._timed_out else what}: {self._command}{tail}")

    def _output(self) -> str:
        return self._log.read_text(errors="replace")

    def _has_ended(self) -> bool:
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        return self._child.returncode is not None or os.waitid(os.P_PID, self.pid, flags) is not None

    def _time_out(self) -> None:
        self._timed_out = True
        self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)


def output_of(command: Sequence[str], statuses: Sequence[int] = (0,)) -> str:
    """For commands that are not measured."""
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if result.returncode not in statuses:
        raise BenchError(f"{shlex.join(command)} ended with status {result.returncode}:\n{result.stderr.strip()}")
    return result.stdout
