"""Puts questions to a build about a stored recording, and compares answers."""

import json
import lzma
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from doubts import with_doubts_allowed

REEL = "run.reel"
ANSWERS = "answers.json.xz"
PRINTOUT = "printout.jsonl"


class Answer(TypedDict):
    command: list[str]
    exit: int
    json: Any  # None if nothing was printed.


@dataclass(frozen=True)
class Reader:
    """One build's tool, in a scratch folder that holds copies of one recording."""

    tool: Path
    folder: Path

    def run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.tool, *command], cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", errors="backslashreplace", timeout=300)

    def answer(self, command: list[str]) -> Answer:
        result = self.run([*command, "--json"])
        try:
            document = json.loads(result.stdout) if result.stdout else None
        except ValueError:
            document = f"not JSON: {result.stdout}"
        return {"command": command, "exit": result.returncode, "json": document}

    def ask(self, *command: str) -> Any:
        """The JSON of a command that must succeed."""
        result = self.run([*command, "--json"])
        if result.returncode != 0:
            raise LookupError(f"{' '.join(command)}: exit {result.returncode}: {result.stderr.strip()}")
        return json.loads(result.stdout)


@contextmanager
def reading(build: Path, stored: Path) -> Iterator[Reader]:
    """Commands name files relative to the scratch folder, so no answer holds a path of this machine."""
    with tempfile.TemporaryDirectory(prefix="heapreel-stored-") as scratch:
        folder = Path(scratch)
        shutil.copytree(stored / REEL, folder / REEL)
        damaged = shutil.copytree(stored / REEL, folder / "damaged.reel", copy_function=shutil.copyfile)
        _, largest = max((file.stat().st_size, file) for file in damaged.iterdir())
        content = bytearray(largest.read_bytes())
        content[len(content) // 2] ^= 0xFF
        largest.write_bytes(content)
        yield Reader(build.resolve() / "bin/heapreel", folder)


def load_answers(stored: Path) -> list[Answer]:
    answers: list[Answer] = json.loads(lzma.decompress((stored / ANSWERS).read_bytes()))
    return answers


def save_answers(stored: Path, answers: list[Answer]) -> None:
    lines = ",\n".join(json.dumps(answer, separators=(",", ":")) for answer in answers)
    (stored / ANSWERS).write_bytes(lzma.compress(f"[\n{lines}\n]\n".encode()))


def brief(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 200 else text[:200] + "..."


def differences(expected: Any, actual: Any, path: str = "$") -> Iterator[str]:
    """Objects may have gained keys, and a writer may have become a lead or candidates. All else must be equal."""
    expected, actual = with_doubts_allowed(expected, actual)
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from differences(value, actual[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}: expected {brief(value)}, but the key is missing"
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{path}: expected {len(expected)} elements, got {len(actual)}"
        for index, (left, right) in enumerate(zip(expected, actual)):
            yield from differences(left, right, f"{path}[{index}]")
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):  # In Python, True == 1.
        yield f"{path}: expected {brief(expected)}, got {brief(actual)}"
