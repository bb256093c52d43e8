"""Says which feature of the tasks a router splits them by, and where."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from evoharness.runs.rows import TaskEntry
from evoharness.search.router import Rule

_LEAST_RATE = 0.1
"""As a share of the largest. The rule barely heeds a feature below it, whatever that divides."""
_MOST_NAMED = 3


@dataclass(frozen=True)
class _Choice:
    features: dict[str, float]
    member: str


@dataclass(frozen=True)
class _Split:
    feature: str
    threshold: float
    below: list[_Choice]
    above: list[_Choice]


@dataclass(frozen=True)
class _Group:
    """The tasks that meet some conditions, all of which go to one member."""

    conditions: tuple[tuple[str, str], ...]
    """Each is a feature, and words such as `below 3`."""
    choices: list[_Choice]


def describe_rule(
    rule: Rule, tasks: Sequence[TaskEntry], *, name: Callable[[str], str] = str
) -> list[str]:
    """Plain sentences on where these tasks go. `name` gives the words for a member's id."""
    choices = [_Choice(_features(rule, task), rule.choose(task["features"])) for task in tasks]
    counts = Counter(choice.member for choice in choices)
    idle = [f"No task of this run goes to {name(m)}." for m in rule.members if m not in counts]
    if len(counts) < 2:
        every = [f"No feature splits the tasks: all go to {name(member)}." for member in counts]
        return every + idle
    heeded = _heeded(rule)
    # A feature that is the rule's only one explains it, however many bands that takes.
    most_bands = len(choices) if len(heeded) == 1 else len(counts) + 1
    bands = {feature: _bands(choices, feature) for feature in heeded}
    alone = [feature for feature in heeded if 0 < len(bands[feature]) <= most_bands]
    alone.sort(key=lambda feature: len(bands[feature]))
    if alone:
        groups = bands[alone[0]]
        opening = _describe_features([f for f in alone if len(bands[f]) == len(groups)])
    elif groups := _tree(choices, heeded):
        used = dict.fromkeys(feature for group in groups for feature, _ in group.conditions)
        opening = f"No single feature explains the choices, but {_listed([*used])} together do."
    else:
        shares = [f"{name(member)} gets {_tasks(n)}" for member, n in counts.most_common()]
        opening = f"No single feature explains the choices: {_listed(shares)}."
        return [opening, *_describe_nearest(choices, heeded, name), *idle]
    sentences = [opening, *(_describe_group(group, name) for group in groups), *idle]
    if len(rule.knots) > 1:
        sentences.append("The router weighs all features, so a new task may go another way.")
    return sentences


def _features(rule: Rule, task: TaskEntry) -> dict[str, float]:
    """As in the rule, a missing one is average."""
    return {
        feature: task["features"].get(feature, float(np.interp(0, places, values)))
        for feature, (values, places) in rule.knots.items()
    }


def _heeded(rule: Rule) -> list[str]:
    """The features that the rule depends on, most first."""
    rates = dict(zip(rule.knots, rule.rates, strict=True))
    least = _LEAST_RATE * max(rates.values())
    return sorted((f for f in rates if rates[f] >= least), key=lambda f: -rates[f])


def _bands(choices: list[_Choice], feature: str) -> list[_Group]:
    """The ranges of a feature that go to one member each; none if equal values part ways."""
    ordered = sorted(choices, key=lambda choice: choice.features[feature])
    bands = [list(band) for _, band in groupby(ordered, key=lambda choice: choice.member)]
    gaps = [(a[-1].features[feature], b[0].features[feature]) for a, b in pairwise(bands)]
    if any(low == high for low, high in gaps):
        return []
    edges = [_number(_between(low, high)) for low, high in gaps]
    inner = [f"between {low} and {high}" for low, high in pairwise(edges)]
    ranges = [f"below {edges[0]}", *inner, f"above {edges[-1]}"]
    return [_Group(((feature, words),), band) for words, band in zip(ranges, bands, strict=True)]


def _tree(choices: list[_Choice], features: list[str]) -> list[_Group]:
    """One group for each member, by thresholds on any of the features; none if that fails."""
    if len(_members(choices)) == 1:
        return [_Group((), choices)]
    clean = (s for s in _splits(choices, features) if not _members(s.below) & _members(s.above))
    if not (split := next(clean, None)):
        return []
    groups = []
    for side, part in (("below", split.below), ("above", split.above)):
        if not (inner := _tree(part, features)):
            return []
        condition = split.feature, f"{side} {_number(split.threshold)}"
        groups += [_Group((condition, *group.conditions), group.choices) for group in inner]
    return groups


def _splits(choices: list[_Choice], features: list[str]) -> Iterator[_Split]:
    for feature in features:
        ordered = sorted(choices, key=lambda choice: choice.features[feature])
        values = [choice.features[feature] for choice in ordered]
        for index, (low, high) in enumerate(pairwise(values), 1):
            if low < high:
                yield _Split(feature, _between(low, high), ordered[:index], ordered[index:])


def _describe_features(features: list[str]) -> str:
    """Each of them is enough to split the tasks. The rule heeds the first most."""
    if len(features) == 1:
        return f"The feature {features[0]} splits the tasks."
    more = len(features) - _MOST_NAMED
    named = [*features[:_MOST_NAMED], f"{more} other features"] if more > 1 else features
    return (
        f"The tasks do not show which feature matters: {_listed(named)} each split them. "
        f"The router heeds {features[0]} most."
    )


def _describe_nearest(
    choices: list[_Choice], features: list[str], name: Callable[[str], str]
) -> list[str]:
    """The one threshold that gets the most tasks right, if any beats having none."""

    def right(split: _Split) -> int:
        return _commonest(split.below)[1] + _commonest(split.above)[1]

    split = max(_splits(choices, features), key=right, default=None)
    if not split or right(split) <= _commonest(choices)[1]:
        return []
    below, above = (name(_commonest(side)[0]) for side in (split.below, split.above))
    return [
        f"The nearest is {split.feature}: {below} below {_number(split.threshold)} and {above} "
        f"above it is right for {right(split):,} of {_tasks(len(choices))}."
    ]


def _describe_group(group: _Group, name: Callable[[str], str]) -> str:
    conditions = " and ".join(f"{feature} {words}" for feature, words in group.conditions)
    member, count = _commonest(group.choices)
    return f"With {conditions}, it picks {name(member)} ({_tasks(count)})."


def _members(choices: list[_Choice]) -> set[str]:
    return {choice.member for choice in choices}


def _commonest(choices: list[_Choice]) -> tuple[str, int]:
    return Counter(choice.member for choice in choices).most_common(1)[0]


def _between(low: float, high: float) -> float:
    """The midpoint, in the fewest digits that keep it in the middle half of the gap."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    return next((x for x in rounded if abs(x - middle) <= (high - low) / 4), middle)


def _number(value: float) -> str:
    return f"{value:,.15g}"


def _tasks(count: int) -> str:
    return f"{count:,} task{'' if count == 1 else 's'}"


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
