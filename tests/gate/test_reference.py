import numpy as np
import pytest

from evoharness.eda_flow.gate.simulation.reference import wrong_bits

RAILS = {"1": (1, 0), "0": (0, 1), "x": (0, 0)}


@pytest.mark.parametrize(
    ("shown", "wanted", "wrong"),
    [(0, "0", 0), (1, "0", 1), (0, "1", 1), (1, "1", 0), (0, "x", 0), (1, "x", 0)],
)
def test_a_bit_is_wrong_either_way_unless_the_reference_is_unknown(shown, wanted, wrong):
    rails = np.array(RAILS[wanted], np.uint64).reshape(1, 1, 2, 1)
    assert wrong_bits(np.full((1, 1, 1), shown, np.uint64), rails).item() == wrong
