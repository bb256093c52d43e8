"""Puts a genome into words for an agent that runs outside evoharness."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from evoharness.agents.backends.harness.folder import standing_texts
from evoharness.agents.designers.design_prompt import FAMILIES
from evoharness.runs.suite import Genome

_OPTIONS = {
    "summary_slack": "Before you change anything, look up the worst slack at the target clock.",
    "critical_path": "Read the critical path in the timing report, and work on that.",
    "tier1_stats": "Look at the area, and at the kinds of cell on the slowest path.",
    "tier1_check": "Check each draft against the original, and synthesise it, before you finish.",
    "slow_paths": "After a change, list the slowest paths again.",
    "rewrite": "Where a tool can pipeline or retime the design, prefer it to doing so by hand.",
    "compile": "Compile your RTL before you hand it in.",
    "simulate": "Write a testbench, and simulate your RTL under it before you hand it in.",
    "review": "Have a fresh reader check your draft against the task.",
}


def _families(weights: Mapping[str, float]) -> str:
    ranked = sorted(weights.items(), key=lambda item: -item[1])
    kinds = (f"\n  - {share:.0%}: {FAMILIES.get(name, name)}" for name, share in ranked if share)
    return "Try one kind of change at a time, in about these shares:" + "".join(kinds)


def _options(chosen: list[str]) -> str:
    return "\n- ".join(_OPTIONS.get(option, f"Use {option}.") for option in chosen)


_ADVICE: dict[tuple[str, str], Callable[[Any], object]] = {
    ("reports", "subset"): _options,
    ("tools", "subset"): _options,
    ("fix_families", "weights"): _families,
    ("lessons", "integer"): lambda n: n and f"Keep notes on your last {n} attempts, and use them.",
    ("grounded_search", "flag"): lambda on: on and "Search only for strings that you have seen.",
    (
        "max_reads",
        "integer",
    ): "Read at most {} stretches of source, of up to 120 lines each.".format,
    ("max_repeated_reads", "integer"): "Read the same lines again at most {} times in all.".format,
    ("min_batch", "integer"): lambda n: n > 1 and f"Make at least {n} searches or reads at a time.",
    ("commit_by_turn", "integer"): lambda n: n and f"Name your leading suspect by step {n}.",
    ("max_turns", "integer"): "Finish within {} steps, the final answer included.".format,
    ("force_answer", "flag"): lambda on: on and "Give your best answer by then, even if unsure.",
}
"""By the name and kind of a bundled gene. What is false says nothing."""
_ONLY_INSIDE = frozenset({
    "effort", "model", "max_tier1_regression_ns", "utilization", "density",
    "tries", "give_up_share", "slow_share", "region_share", "area_weight",
})  # fmt: skip
"""Settings of the request, the flow and the rewriter, which no instruction can stand for."""


def instructions(genome: Genome, declared: Mapping[str, Mapping[str, Any]]) -> str:
    """Texts go in word for word."""
    sections, advice, settings = [], [], []
    for name, value in genome.items():
        kind, title = declared[name]["kind"], f"## {name.replace('_', ' ').capitalize()}\n"
        if kind == "files":
            sections += standing_texts(value)
        elif kind == "text":
            sections += [value if name == "prompt" else f"{title}\n{value}"] * bool(value)
        elif kind in ("texts", "mapping"):
            items = value if kind == "texts" else [f"{key}: {text}" for key, text in value.items()]
            sections += ["\n- ".join((title, *items))] * bool(items)
        elif (name, kind) in _ADVICE:
            advice.append(_ADVICE[name, kind](value))
        elif name not in _ONLY_INSIDE:
            meaning = declared[name].get("description", "")
            settings.append(f"- `{name}: {json.dumps(value)}` {meaning}".strip())
    if any(advice):
        sections.append("\n- ".join(("## How to work\n", *map(str, filter(None, advice)))))
    if settings:
        note = "This harness was measured with these settings. Follow them where you can."
        sections.append("\n".join(("## Settings", "", note, "", *settings)))
    return "\n\n".join(sections) + "\n"
