"""What the names of objectives mean, for a reader who has not read the manual."""

from evoharness.runs.suite import SOLVED

_OF_ANY_SUITE = {
    SOLVED: "the share of trials that solve their task",
    "cpu_s": "the CPU seconds of a trial",
    "cost_usd": "the dollars that a trial costs",
}
_OF_TIMING = {
    SOLVED: "the share of trials that meet the target clock",
    "margin": "the slack, as a share of the target period",
    "correct_changes": "the new, correct designs of a trial, up to 3",
    "area": "the area, as a multiple of the start's",
    "pass_rate": "the share of the agent's changes that are correct",
}


def meanings(objectives: dict[str, bool], has_designs: bool) -> dict[str, str]:
    """`objectives` says whether more of each is better. A suite's own may mean anything."""
    known = _OF_ANY_SUITE | (_OF_TIMING if has_designs else {})
    return {
        name: known.get(name, f"the suite's own figure ({'more' if more else 'less'} is better)")
        for name, more in objectives.items()
    }
