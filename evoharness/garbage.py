"""Sets Python's collector of cycles, in the processes that are wholly ours."""

import gc


def collect_rarely() -> None:
    """Graphs of logic are millions of small tuples and no cycle, which it would walk in vain."""
    gc.set_threshold(500_000, 10, 10)
