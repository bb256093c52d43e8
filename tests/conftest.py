import os

import pytest

from evoharness.eda_flow.cache import Cache
from evoharness.garbage import collect_rarely

collect_rarely()


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """One cache for all test processes, empty when the tests start."""
    base = tmp_path_factory.getbasetemp()
    return Cache((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
