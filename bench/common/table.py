from collections.abc import Sequence


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 2) -> None:
    """In Markdown, aligned for a terminal; nothing if there are no rows. The first `labels` columns are text."""
    if not rows:
        return
    widths = [max(len(cell) for cell in column) for column in zip(header, *rows, strict=True)]
    print(f"\n{title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        cells = [f"{cell:{'<' if index < labels else '>'}{widths[index]}}" for index, cell in enumerate(row)]
        print(f"| {' | '.join(cells)} |")


def size(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if abs(count) >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count:.0f} B"


def print_verdicts(title: str, bars: Sequence[tuple[str, str, bool]]) -> bool:
    """Each bar has its text, the figure and whether that meets it. Returns whether all are met."""
    verdicts = [[bar, figure, "met" if met else "MISSED"] for bar, figure, met in bars]
    print_table(title, ["bar", "measured", "verdict"], verdicts, labels=3)
    return all(met for _, _, met in bars)
