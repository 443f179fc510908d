"""Sends `heapreel dap` what an editor does."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from common.errors import BenchError
from common.heapreel import Heapreel
from common.paths import BENCH

PAGE = 100


class Editor:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests = requests
        self._answers = answers
        self._sent = 0
        self.stop: dict[str, Any] = {}

    def _read(self) -> Any:
        header = self._answers.readline()
        if not header:
            raise BenchError("heapreel dap ended")
        self._answers.readline()
        return json.loads(self._answers.read(int(header.partition(b":")[2])))

    def ask(self, command: str, **arguments: object) -> Any:
        self._sent += 1
        body = json.dumps({"seq": self._sent, "type": "request", "command": command, "arguments": arguments}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()
        while (message := self._read())["type"] != "response":
            pass
        if not message["success"]:
            raise BenchError(f"{command} failed: {message['message']}")
        return message["body"]

    def move(self, command: str, **arguments: object) -> float:
        """Gives the seconds until the editor has all that it shows of the new stop."""
        start = time.perf_counter()
        self.ask(command, **arguments)
        while (message := self._read()).get("event") != "stopped":
            pass
        self.stop = message["body"]
        self._look()
        return time.perf_counter() - start

    def _look(self) -> None:
        """Opens each scope of the program's innermost frame, and the first page of each collection in them."""
        self.ask("threads")
        frames = self.ask("stackTrace", threadId=self.stop["threadId"])["stackFrames"]
        frame = next((each for each in frames if "path" in each.get("source", {})), frames[0])
        for scope in self.ask("scopes", frameId=frame["id"])["scopes"]:
            for variable in self.ask("variables", variablesReference=scope["variablesReference"])["variables"]:
                if variable.get("indexedVariables"):
                    reference = variable["variablesReference"]
                    self.ask("variables", variablesReference=reference, filter="indexed", start=0, count=PAGE)


@contextmanager
def editor_on(heapreel: Heapreel, recording: Path) -> Iterator[Editor]:
    """At the last state."""
    with subprocess.Popen([heapreel.program, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
        assert adapter.stdin and adapter.stdout
        editor = Editor(adapter.stdin, adapter.stdout)
        editor.ask("initialize", adapterID="heapreel")
        editor.ask("launch", recording=str(recording), sourcePaths=[str(BENCH / "java")])
        editor.move("configurationDone")
        yield editor
