"""Routers whose choices a test dictates."""

from evoharness.search.router import Rule
from evoharness.search.surrogate.encoding import place


def tasks_with(**features):
    """Each feature has a value for each task."""
    rows = zip(*features.values(), strict=True)
    return [
        {"id": f"t{n}", "features": dict(zip(features, row, strict=True)), "split": "search"}
        for n, row in enumerate(rows)
    ]


def rule_for(tasks, choices, rates=None):
    """A rule with so narrow a kernel that each task gets its own entry of `choices`."""
    members, knots = sorted(set(choices)), {}
    for name in tasks[0]["features"]:
        values = sorted({task["features"][name] for task in tasks})
        knots[name] = values, [rank - (len(values) - 1) / 2 for rank in range(len(values))]
    return Rule(
        members,
        knots,
        rates or [20.0] * len(knots),
        [place(knots, task["features"]) for task in tasks],
        [0.0] * len(members),
        [[float(member == choice) for member in members] for choice in choices],
    )
