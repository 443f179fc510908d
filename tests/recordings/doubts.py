"""A later release may doubt a writer or a line that an earlier one named, but never name another."""

from typing import Any

COMPILED = ("c1", "c2")


def without(item: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in item.items() if key not in keys}


def first_java_frame(frames: list[Any]) -> int:
    return next((index for index, frame in enumerate(frames) if "class" in frame), len(frames))


def is_in_compiled_code(store: dict[str, Any]) -> bool:
    frames = store["frames"]
    return any(frame["tier"] in COMPILED for frame in frames[first_java_frame(frames):][:1])


def as_doubted_attribution(expected: dict[str, Any], actual: dict[str, Any]) -> dict[str, Any]:
    if expected["writer"] and not actual["writer"] and expected["certainty"] == "first-touch":
        return without(expected, "reason") | {"certainty": "unknown", "writer": None, "lead": expected["writer"]}
    if expected["writer"] and expected["lead"] and "candidates" in (actual["writer"] or {}):
        # The stack that was a lead beside an exact writer is now that writer's, as far as it is sure.
        return without(expected, "reason", "lead") | {"writer": expected["lead"]}
    return without(expected, "lead") if not expected["lead"] and "hit" in (actual["lead"] or {}) else expected


def as_doubted_store(expected: dict[str, Any], actual: dict[str, Any]) -> dict[str, Any]:
    """The frames of the innermost compilation give way to the compiled method, with no line."""
    frames, first = expected["frames"], first_java_frame(actual["frames"])
    inlined = len(frames) - len(actual["frames"])
    if not is_in_compiled_code(expected) or inlined < 0 or actual["frames"][first]["line"] is not None:
        return expected
    kept = [*frames[:first], frames[first + inlined] | {"line": None}, *frames[first + inlined + 1:]]
    return without(expected, "approximate") | {"frames": kept}


def with_doubts_allowed(expected: Any, actual: Any) -> tuple[Any, Any]:
    if isinstance(actual, list) and actual and isinstance(actual[-1], dict) and actual[-1].get("unexplained"):
        # Release 0.1.0 told of growth that no structure explains only in its text.
        return expected, actual[: len(expected)] if len(actual) == len(expected) + 1 else actual
    if isinstance(expected, list) and isinstance(actual, list) and expected and isinstance(expected[0], dict):
        # Stores are counted by their line, so a line can lose those that compiled code made, and its place in the list.
        if {"site", "count"} <= expected[0].keys() and any(map(is_in_compiled_code, expected)):
            by_site = {each["site"]: each for each in actual if not is_in_compiled_code(each)}
            sure = [each for each in expected if each["site"] in by_site and not is_in_compiled_code(each)]
            sure = [each | {"count": min(each["count"], by_site[each["site"]]["count"])} for each in sure]
            return sure, [by_site[each["site"]] for each in sure]
    if not isinstance(expected, dict) or not isinstance(actual, dict):
        return expected, actual
    if {"certainty", "writer", "lead"} <= expected.keys() & actual.keys():
        return as_doubted_attribution(expected, actual), actual
    if {"frames", "thread"} <= expected.keys() & actual.keys():
        return as_doubted_store(expected, actual), actual
    return expected, actual
