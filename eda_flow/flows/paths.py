"""Describes timed paths: in the source's names for an agent, and as numbers for the router."""

from __future__ import annotations

from collections import Counter

from evoharness.eda_flow.flows.timing import PORT, TimingPath

_KINDS = {
    "register": ("DFF",),
    "buffer": ("BUF", "CLKBUF", "INV"),
    "xor": ("XOR", "XNOR", "FA", "HA"),
    "mux": ("MUX",),
    "and_or": ("AND", "NAND", "OR", "NOR", "AOI", "OAI"),
}


def path_features(path: TimingPath, *, in_loop: bool, at_output: bool) -> dict[str, float]:
    """`share_<kind>` is the part of the path's cell delay that such cells take."""
    delays_ns = dict.fromkeys(_KINDS, 0.0)
    counts: Counter[str] = Counter()
    previous_ns = 0.0
    for step in path.steps:
        for kind, prefixes in _KINDS.items():
            if step.cell.startswith(prefixes):
                delays_ns[kind] += step.arrival_ns - previous_ns
                counts[kind] += 1
        previous_ns = step.arrival_ns
    total_ns = sum(delays_ns.values())
    return {
        "logic_depth": float(counts["xor"] + counts["mux"] + counts["and_or"]),
        "in_loop": float(in_loop),
        "at_input": float(path.steps[0].cell == PORT),
        "at_output": float(at_output),
        **{f"share_{kind}": round(ns / total_ns, 4) for kind, ns in delays_ns.items()},
    }
