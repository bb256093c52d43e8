import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial

import pytest

from evoharness.eda_flow.tools.process import run_tool
from evoharness.errors import UsageError
from evoharness.runs.executors.child import WorkerLost
from evoharness.runs.executors.dask import DaskPool
from evoharness.runs.executors.local import LocalPool
from evoharness.runs.executors.turns import waiting
from evoharness.runs.suite import Stuck
from tests.waiting import gone, pid_in, wait_until

POOLS = pytest.mark.parametrize("make", [LocalPool, partial(DaskPool, address=None, versions=dict)])


def obey(order, value):
    if order == "crash":
        os._exit(3)
    if order == "hang":
        run_tool(["sh", "-c", "echo $$ > pid; exec sleep 600"], value, deadline_s=600)
    return 10 // value


@POOLS
def test_a_crash_or_an_error_costs_only_its_own_call(make):
    with closing(make(obey, 2)) as pool:
        orders = [("divide", 5), ("crash", 1), ("divide", 0), ("divide", 2)]
        first, crashed, raised, last = [pool.submit(*order) for order in orders]
        assert (first.result(), last.result()) == (2, 5)
        assert isinstance(crashed.exception(), WorkerLost)
        assert isinstance(raised.exception(), ZeroDivisionError)


@POOLS
def test_closing_ends_the_tools_of_calls_in_flight(make, tmp_path):
    with closing(make(obey, 1)) as pool:
        pool.submit("hang", tmp_path)
        tool = pid_in(tmp_path / "pid")
    wait_until(lambda: gone(tool))


def test_kill_9_of_the_run_ends_its_workers_and_their_tools(tmp_path):
    program = f"""
from pathlib import Path
from evoharness.runs.executors.local import LocalPool
from tests.executors.test_pools import obey
LocalPool(obey, 1).submit("hang", Path({str(tmp_path)!r})).result()
"""
    with subprocess.Popen([sys.executable, "-c", program]) as run:
        tool = pid_in(tmp_path / "pid")
        run.kill()
    wait_until(lambda: gone(tool))


def test_what_cannot_be_pickled_is_named():
    with pytest.raises(UsageError, match=r"must be picklable.*lock"):
        LocalPool(partial(print, threading.Lock()), 1)


def test_dask_workers_call_back_to_what_stays_with_the_run():
    ledger = [1]

    def add(book, value):
        book.append(value)
        return book.index(value)

    pool = DaskPool(partial(add, ledger), 2, address=None, versions=dict, stays=ledger)
    with closing(pool):
        assert pool.submit(5).result() == 1
    assert ledger == [1, 5]


def test_a_dask_worker_with_other_tools_is_refused_by_name():
    driver = os.getpid()

    def versions():
        return {"yosys": "0.71" if os.getpid() == driver else "0.23"}

    with (
        closing(DaskPool(abs, 1, address=None, versions=versions)) as pool,
        pytest.raises(UsageError, match=r"has yosys 0\.23, but this run uses 0\.71"),
    ):
        pool.submit(1).result()


def test_calls_that_share_a_process_take_turns_and_outlive_one_that_is_stuck(tmp_path):
    def work(name):
        with waiting():
            (tmp_path / name).touch()
            while name == "stuck" or not (tmp_path / "released").exists():
                time.sleep(0.02)
        return os.getpid()

    with closing(LocalPool(work, 1, calls=3, minutes=0.1)) as pool:
        stuck = pool.submit("stuck")
        wait_until((tmp_path / "stuck").exists)
        time.sleep(1)
        others = [pool.submit(name) for name in "ab"]
        with pytest.raises(Stuck):
            stuck.result()
        assert (tmp_path / "a").exists()
        (tmp_path / "released").touch()
        assert others[0].result() == others[1].result()
