class BenchError(Exception):
    """A benchmark could not run, or ran wrongly. The message names the cause."""


class Unavailable(BenchError):
    """This machine lacks something optional, so a benchmark is skipped."""
