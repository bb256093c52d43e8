import pytest

from evoharness.suites.timing.plateau import plateau


@pytest.mark.parametrize(
    ("attempts_mhz", "reason"),
    [
        ([None] * 4, "4 attempts in a row"),
        ([1200, None, None, None, None], "4 attempts in a row"),
        ([1009, 900, None, 1000], "under 1% gain"),
        ([1500, 1400, 1510, 1514], "under 1% gain"),
        ([1100, 1200, 1300, None, 1400, 1500, 1600, 1700], "8 attempts"),
    ],
)
def test_the_rule_fires_at_the_last_attempt_and_not_before(attempts_mhz, reason):
    assert reason in plateau(1000, attempts_mhz)
    assert not any(plateau(1000, attempts_mhz[:n]) for n in range(len(attempts_mhz)))


def test_one_percent_over_three_designs_is_still_progress():
    assert plateau(1000, [900, 1011, 900]) is None
