import os
import pickle
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from evoharness.eda_flow.cache import Cache, UserCache
from evoharness.eda_flow.tools.meter import metered, spend


def costing(cpu_s, value=1):
    def compute():
        spend(cpu_s)
        return value

    return compute


def test_many_who_want_one_result_compute_it_once(tmp_path):
    calls = []

    def compute():
        calls.append(1)
        time.sleep(0.2)
        return 7

    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: Cache(tmp_path).get("s", [1], int, compute), range(4)))
    assert (values, len(calls)) == ([7] * 4, 1)


def test_a_hit_is_charged_what_it_cost_but_is_not_spent(tmp_path):
    cache = Cache(tmp_path)

    def inner():
        return cache.get("inner", [], int, costing(100))

    def trial():
        with metered() as meter:
            inner()
            cache.get("outer", [], int, lambda: inner() + costing(50)())
            inner()
        return meter.spent_s, meter.charged_s

    assert trial() == pytest.approx((150, 150), abs=2)
    assert trial() == pytest.approx((0, 150), abs=2)


def test_an_error_is_not_stored(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Cache(tmp_path).get("s", [], int, lambda: 1 // 0)
    assert Cache(tmp_path).get("s", [], int, lambda: 3) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:10],
        lambda data: bytes(len(data)),
        lambda _: zlib.compress(b"not JSON"),
        lambda _: zlib.compress(b"[]"),
        lambda _: zlib.compress(b'{"value": 1}'),
        lambda _: zlib.compress(b'{"costs": {}, "value": "no number"}'),
    ],
)
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.get("s", [], int, lambda: 1)
    (entry,) = (path for path in tmp_path.glob("results/*/*") if not path.suffix)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get("s", [], int, lambda: 2) == 2
    assert cache.get("s", [], int, lambda: 3) == 2


def test_the_cache_stays_under_its_cap_and_keeps_the_newest(tmp_path):
    cache, theirs = Cache(tmp_path, max_gb=1e-4), tmp_path / "results/a/NOTES"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    for number in range(200):
        last = cache.get("s", number, str, lambda: os.urandom(2000).hex())
    assert sum(p.stat().st_size for p in tmp_path.rglob("*") if p.is_file()) <= 1e5
    assert cache.get("s", 199, str, lambda: "evicted") == last
    assert theirs.exists()


def test_the_default_cache_belongs_to_the_machine_that_unpickles_it(tmp_path, monkeypatch):
    sent = pickle.dumps(UserCache(2.0))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert pickle.loads(sent).folder == tmp_path / "evoharness"
