"""The routed flow against stand-ins for its tools, and against real ones where ORFS_ROOT is set."""

import json
import os
import pickle
import shlex
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pytest
import yaml

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.orfs import OrfsFlow
from evoharness.eda_flow.flows.timing import DesignFault, FlowSettings
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from tests.flows.circuits import ACCUMULATOR, design_of

DESIGN = design_of(ACCUMULATOR)


@dataclass
class Fake:
    home: Path
    local: OrfsFlow
    docker: OrfsFlow
    estimate_ns: float

    def route(self, flow, **plan):
        (self.home / "plan.json").write_text(json.dumps(plan))
        return flow.tier2(DESIGN, ACCUMULATOR, FlowSettings())

    @property
    def jobs(self):
        path = self.home / "jobs.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def fake(tmp_path, cache, monkeypatch):
    script = [sys.executable, "-S", str(Path(__file__).with_name("fake_orfs.py")), str(tmp_path)]
    files = {
        "bin/make": f'exec {shlex.join(script)} make "$@"',
        "bin/docker": f'exec {shlex.join(script)} docker "$@"',
        # Versions are part of the cache's key, so these keep each test's results apart.
        "tools/install/OpenROAD/bin/openroad": f"echo {tmp_path.name}",
        "tools/install/yosys/bin/yosys": "echo Yosys 0",
        "flow/platforms/nangate45/config.mk": "",
        "env.sh": "true",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return Fake(
        tmp_path,
        OrfsFlow(cache, NANGATE45, root=str(tmp_path)),
        OrfsFlow(cache, NANGATE45, image=f"{tmp_path.name}:pulled"),
        BuiltinFlow(cache, NANGATE45).tier2(DESIGN, ACCUMULATOR, FlowSettings()).period_ns,
    )


@pytest.mark.parametrize("install", ["local", "docker"])
def test_a_design_is_routed_once_just_short_of_its_estimate(fake, install):
    flow = pickle.loads(pickle.dumps(replace(getattr(fake, install), cores=3, seed=7)))
    timing = fake.route(flow, limit_ns=fake.estimate_ns)
    assert fake.route(flow, crash="the cache should have answered") == timing
    assert (timing.flow, timing.label, timing.hold_slack_ns) == ("orfs", "routed", -0.002)
    assert timing.period_ns == pytest.approx(fake.estimate_ns)
    assert timing.placement == ((2.0, 3.0, True),)
    assert (timing.paths[0].start, timing.paths[0].end) == ("total[0]", "total[15]")
    (job,) = fake.jobs
    assert job["period_ns"] == pytest.approx(0.95 * fake.estimate_ns, abs=0.001)
    assert (job["NUM_CORES"], job["LEC_CHECK"]) == ("3", "0")
    for setting in ("GPL_RANDOM_SEED = 7", "GRT_SEED = 7", "OR_SEED = 7", "DENSITY = 0.6", "CTS"):
        assert setting in job["config"]
    assert "set_input_delay 0.1 -clock io_clock" in job["sdc"]


def test_a_routed_result_outlives_any_change_to_our_own_code(fake, monkeypatch):
    timing = fake.route(fake.local, limit_ns=fake.estimate_ns)
    monkeypatch.setattr("evoharness.eda_flow.cache.code_fingerprint", lambda _: "a later release")
    assert fake.route(fake.local, crash="the cache should have answered") == timing


def test_a_met_period_is_tightened_until_it_is_missed(fake):
    timing = fake.route(fake.local, limit_ns=0.92 * fake.estimate_ns)
    assert timing.period_ns == pytest.approx(0.92 * fake.estimate_ns)
    assert len(fake.jobs) == 2


def test_tightening_stops_after_three_runs(fake):
    timing = fake.route(fake.local, limit_ns=0.01)
    assert len(fake.jobs) == 3
    assert timing.period_ns == pytest.approx(fake.jobs[-1]["period_ns"] - 0.001)


def test_violations_at_a_tighter_period_leave_the_clean_result(fake):
    timing = fake.route(fake.local, limit_ns=0.01, drc_below_ns=0.93 * fake.estimate_ns)
    assert len(fake.jobs) == 2
    assert timing.period_ns == pytest.approx(fake.jobs[0]["period_ns"] - 0.001)


def test_the_prototypes_constraints_are_one_setting_and_another_flow(fake):
    flow = replace(fake.local, prototype_period_ns=1.0)
    assert fake.route(flow, limit_ns=0.5).flow == flow.name == "orfs-prototype"
    (job,) = fake.jobs
    assert job["period_ns"] == 1.0
    assert "io_clock" not in job["sdc"] + job["config"]


def test_a_designs_fault_is_cached_and_a_tools_is_not(fake):
    with pytest.raises(ToolError, match="out of memory"):
        fake.route(fake.local, crash="out of memory")
    for _ in range(2):
        with pytest.raises(DesignFault, match="DRC"):
            fake.route(fake.local, limit_ns=1, drc_below_ns=9)
    assert len(fake.jobs) == 2


def test_a_container_runs_as_the_user_with_no_network_and_its_cpu_is_counted(fake):
    with metered() as meter:
        fake.route(fake.docker, limit_ns=1)
    arguments = json.loads((fake.home / "docker.json").read_text())
    assert {"--rm", "--network=none", f"--user={os.getuid()}:{os.getgid()}"} <= set(arguments)
    assert meter.spent_s >= 100


@pytest.mark.parametrize("install", ["local", "docker"])
def test_a_stopped_job_leaves_nothing_running(fake, install):
    deadline_s = 0.5
    while not fake.jobs:
        flow = replace(getattr(fake, install), deadline_minutes=deadline_s / 60)
        with pytest.raises(ToolError, match="deadline_minutes"):
            fake.route(flow, sleep_s=600)
        deadline_s *= 2

    def running():
        processes = psutil.process_iter(["status"])
        return any(p.pid == fake.jobs[0]["pid"] and p.info["status"] != "zombie" for p in processes)

    give_up = time.monotonic() + 60
    while running() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert not running()


def test_a_jobs_files_can_be_kept(fake, tmp_path):
    fake.route(replace(fake.local, keep_dir=str(tmp_path / "kept jobs")), limit_ns=1)
    assert [path.read_text() for path in tmp_path.glob("kept jobs/*/design.v")] == [ACCUMULATOR]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"root": "/no/such/folder"}, "flow.root"),
        ({"openroad_exe": "/no/such/program"}, "flow.openroad_exe"),
        ({"root": None, "image": "other:absent"}, "docker pull other:absent"),
        ({"cores": 0}, "flow.cores"),
        ({"prototype_period_ns": "fast"}, "flow.prototype_period_ns"),
        ({"seed": "a b"}, "flow.seed"),
    ],
)
def test_a_wrong_setting_is_named_before_any_work(fake, settings, message):
    with pytest.raises(UsageError, match=message):
        replace(fake.local, **settings).prepare()


def test_a_negative_parameter_is_refused_before_any_job(fake):
    source = ACCUMULATOR.replace("module top", "module top #(parameter K = 1)")
    with pytest.raises(UsageError, match="K's value"):
        fake.local.tier2(design_of(source, parameters={"K": -3}), source, FlowSettings())
    assert not fake.jobs


def test_the_configuration_file_has_the_flows_defaults(tmp_path):
    settings = yaml.safe_load((Path(__file__).parents[2] / "conf/flow/orfs.yaml").read_text())
    settings = {k: v for k, v in settings.items() if k not in ("name", "_target_", "root")}
    assert OrfsFlow(Cache(tmp_path), NANGATE45, **settings) == OrfsFlow(Cache(tmp_path), NANGATE45)


@pytest.mark.skipif("ORFS_ROOT" not in os.environ, reason="ORFS_ROOT is not set")
def test_real_openroad_routes_a_netlist_that_passes_the_gate(cache):
    judge = Judge(DESIGN, OrfsFlow(cache, NANGATE45, root=os.environ["ORFS_ROOT"]), cache)
    judged = judge.tier2(judge.tier1(ACCUMULATOR))
    assert judged.verdict.accepted, judged.verdict.reason
    assert judged.timing.paths[0].period_ns == pytest.approx(judged.timing.period_ns, abs=0.001)
    assert sum(is_register for _, _, is_register in judged.timing.placement) == 24
    estimate = BuiltinFlow(cache, NANGATE45).tier2(DESIGN, ACCUMULATOR, FlowSettings())
    assert estimate.fmax_mhz == pytest.approx(judged.timing.fmax_mhz, rel=0.1)
