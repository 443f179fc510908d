"""Holds a recording against what its program printed, which owes nothing to any build of the tool."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asking import PRINTOUT, REEL, Reader, differences


def observe(reader: Reader, fact: list[Any], epoch_of: dict[str, int]) -> tuple[Any, Any]:
    """What the program said, and what the tool says of the same."""
    match fact:
        case ["value", mark, path, value]:
            return value, reader.ask("get", f"{REEL}@mark:{mark}", path)["value"]
        case ["count", mark, name, count]:
            return count, len(reader.ask("objects", f"{REEL}@mark:{mark}", name))
        case ["frame", mark, name, method]:
            threads = reader.ask("threads", f"{REEL}@mark:{mark}")
            return [method], [frame["method"] for thread in threads if thread["name"] == name
                              for frame in thread["frames"] if frame["class"] == "Depot"]
        case ["writer", mark, path, value, thread, method]:
            # A store whose position the JIT lost is only a lead. The stored answers say which ones are.
            return [[value, thread, method]], [
                [entry["value"], store["thread"], store["frames"][0]["method"]]
                for entry in reader.ask("history", REEL, path)
                if entry["epoch"] == epoch_of[mark] and (store := entry["writer"] or entry["lead"])]
        case ["stores", path, values]:
            return values, [entry["value"] for entry in reader.ask("history", REEL, path) if entry["source"] == "store"]
        case ["leak", mark, path]:
            return [path], [suspect["path"] for suspect in reader.ask("leaks", REEL, "--to", f"mark:{mark}")[:1]]
        case ["broken", mark]:
            answer = reader.answer(["verify", REEL, "--heap"])
            return [1, epoch_of[mark]], [answer["exit"], answer["json"]["heap_damage"]["epoch"]]
    raise LookupError("not a known kind of fact")


def contradictions(reader: Reader, stored: Path) -> Iterator[str]:
    facts = [json.loads(line) for line in (stored / PRINTOUT).read_text().splitlines()]
    epochs = reader.ask("epochs", REEL)
    epoch_of = {mark: epoch["epoch"] for epoch in epochs for mark in epoch["marks"]}
    if epochs[0]["epoch"] > 0:  # A ring has dropped what came before its oldest mark.
        facts = facts[[fact[1] in epoch_of for fact in facts].index(True):]
    for fact in facts:
        try:
            problems = list(differences(*observe(reader, fact, epoch_of)))
        except (LookupError, TypeError) as error:
            problems = [repr(error)]
        yield from (f"the program printed {json.dumps(fact)}: {problem}" for problem in problems)
