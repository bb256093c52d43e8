"""A real cluster of three hosts, each a network namespace that the test makes."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.cli.running import ROOT, rows, summary
from tests.tiny import SHORT_TRIALS, write_tiny
from tests.waiting import gone, wait_until

HUB = "10.213.0.1"
SCHEDULER = f"tcp://{HUB}:8786"
DASK = [sys.executable, "-m", "dask"]


def ip(command):
    subprocess.run(["ip", *command.split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """Starts a command on host 0, the hub, or on host 1 or 2. None has a route to anywhere else."""
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    names = [f"evoharness-{os.getpid()}-{n}" for n in range(3)]
    with ExitStack() as stack:
        for name in names:
            try:
                ip(f"netns add {name}")
            except subprocess.CalledProcessError as error:
                pytest.skip(f"cannot make a network namespace: {error.stderr}")
            stack.callback(ip, f"netns delete {name}")
            ip(f"-n {name} link set lo up")
        ip(f"-n {names[0]} link add hub up type bridge")
        ip(f"-n {names[0]} address add {HUB}/24 dev hub")
        for n in (1, 2):
            ip(f"-n {names[0]} link add to{n} type veth peer name wire netns {names[n]}")
            ip(f"-n {names[0]} link set to{n} master hub up")
            ip(f"-n {names[n]} address add 10.213.0.{n + 1}/24 dev wire")
            ip(f"-n {names[n]} link set wire up")

        def start(host, *argv):
            process = subprocess.Popen(["ip", "netns", "exec", names[host], *argv], cwd=ROOT)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def running_tools(worker):
    with suppress(psutil.NoSuchProcess):
        family = psutil.Process(worker.pid).children(recursive=True)
        if any(process.name() in {"vvp", "yosys-abc", "sta"} for process in family):
            return [process.pid for process in family]
    return []


def test_a_run_outlives_a_worker_that_is_killed_in_mid_trial(hosts, tmp_path):
    disk = tmp_path / "disk"
    design, run = write_tiny(disk / "tiny"), disk / "run"
    hosts(0, *DASK, "scheduler", "--host", HUB, "--no-dashboard", "--dashboard-address", f"{HUB}:0")
    # An empty file system over the run, its design and its cache: the workers share none of them.
    own_disk = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', disk]
    worker = [*own_disk, *DASK, "worker", SCHEDULER, "--no-nanny", "--no-dashboard", "--nthreads=1"]
    workers = [
        hosts(n, *worker, "--host", f"10.213.0.{n + 1}", "--local-directory", disk) for n in (1, 2)
    ]
    driver = hosts(
        0,
        *(sys.executable, "-m", "evoharness", "+experiment=mac1500", f"suite.designs=[{design}]"),
        *("executor=dask", f"executor.address={SCHEDULER}", "workers=2", "limits.trials=8"),
        *(f"run_dir={run}", f"cache_dir={disk / 'cache'}", *SHORT_TRIALS),
    )
    wait_until(lambda: rows(run, "step"), seconds=300)
    orphans = wait_until(lambda: running_tools(workers[0]), seconds=300)
    workers[0].kill()
    wait_until(lambda: all(map(gone, orphans)))
    assert driver.wait() == 0
    trials = rows(run, "trial")
    assert sorted(trial["id"] for trial in trials) == list(range(8))
    assert {trial["outcome"] for trial in trials} <= {"passed", "failed"}
    best = summary(run)["best_designs"]["tiny"]
    assert best["fmax_mhz"] > best["baseline_fmax_mhz"]
