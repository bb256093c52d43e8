"""What is handed over, given how far each design's clock moves when its logic is reordered."""

from types import SimpleNamespace

import pytest

from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.suites.optimize.handover import Handover, smallest_patch
from evoharness.suites.timing.front import Point, front_of

ORIGINAL = Point(1000, 100, 0, 0), [960, 1000, 1040, 1000]


def handed_over(*designs, target_mhz=None):
    """Each design is its point, and its clock in other orders."""
    named = {None: ORIGINAL, **dict(enumerate(designs))}
    judged = {
        name: SimpleNamespace(timing=point, samples=samples)
        for name, (point, samples) in named.items()
    }
    names = {point: name for name, (point, _) in named.items()}
    front = {point: names[point] for point in front_of(names)}
    kept = SimpleNamespace(judged=judged, original=judged[None], front=front)
    kept.best = next(iter(front.values()))

    class Scripted(Handover):
        def reordered_mhz(self, judged):
            return judged.samples

    return list(Scripted(kept, target_mhz).front().values())


@pytest.mark.parametrize(
    ("designs", "wanted"),
    [
        ([(Point(1001, 133, 0, 50), [1001] * 4)], [None]),
        ([(Point(1100, 101, 0, 50), [990, 1030, 1010, 970])], [None]),
        ([(Point(1100, 101, 0, 50), [1080, 1120, 1100, 1090])], [0, None]),
        ([(Point(2000, 150, 0, 900), None), (Point(1960, 150, 0, 40), None)], [1, None]),
        ([(Point(2000, 150, 0, 900), None), (Point(1800, 150, 0, 40), None)], [0, 1, None]),
    ],
    ids=["a hair", "a lucky order", "a real gain", "a lead within the noise", "a real lead"],
)
def test_no_gain_within_the_noise_is_handed_over(designs, wanted):
    assert handed_over(*designs) == wanted


def test_a_target_that_was_met_stays_met():
    designs = (Point(2000, 150, 0, 900), None), (Point(1960, 150, 0, 40), None)
    assert handed_over(*designs, target_mhz=1990) == [0, 1, None]


def test_the_smallest_patch_gets_most_of_the_gain():
    front = [Point(2000, 1, 0, 900), Point(1700, 1, 0, 40), Point(1400, 1, 0, 9), ORIGINAL[0]]
    assert smallest_patch(front, 1000) == front[1]


def test_every_part_of_a_plan_can_be_undone_alone():
    plan = Plan.of(["one_hot:u.state", "merge_sums", "clean_up", "at:a", "at:u.b[3]", "at:c"])
    assert Plan.of(plan.names) == plan
    undone = [set(plan.names) - set(smaller.names) for smaller in plan.smaller()]
    assert all({name} in undone for name in plan.names)
    assert all(smaller.is_local for smaller in plan.smaller())
