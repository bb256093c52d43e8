import os
import subprocess
import sys
from pathlib import Path

from evoharness.eda_flow.tools.meter import metered
from evoharness.eda_flow.tools.process import run_tool
from tests.waiting import gone, pid_in, wait_until

STARTS_A_GRANDCHILD = ["sh", "-c", "sleep 600 & echo $! > pid; wait"]


def test_a_deadline_ends_the_tool_and_all_that_it_started(tmp_path):
    run = run_tool(STARTS_A_GRANDCHILD, tmp_path, deadline_s=2)
    assert run.timed_out
    wait_until(lambda: gone(pid_in(tmp_path / "pid")))


def test_a_busy_loop_times_out_on_cpu_and_is_metered(tmp_path):
    with metered() as meter:
        run = run_tool(["sh", "-c", "while :; do :; done"], tmp_path, deadline_s=600, cpu_limit_s=1)
    assert run.timed_out
    assert meter.spent_s >= run.cpu_s > 0.9


def test_a_tool_sees_no_secret_of_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-value")
    output = run_tool(["env"], tmp_path, deadline_s=60, env={"GIVEN": "yes"}).output
    assert "GIVEN=yes" in output
    assert "secret-value" not in output


def test_no_helper_process_holds_a_secret_either():
    program = """
import psutil
from evoharness.eda_flow.tools.process import scratch
with scratch():
    print([child.environ() for child in psutil.Process().children()])
"""
    env = {**os.environ, "ANTHROPIC_API_KEY": "secret-value"}
    shown = subprocess.check_output([sys.executable, "-c", program], env=env, text=True)
    assert "PATH" in shown
    assert "secret-value" not in shown


def test_arguments_stay_text(tmp_path):
    text = "a b; $(touch made) `touch made`"
    assert run_tool(["echo", text], tmp_path, deadline_s=60).output == text + "\n"
    assert not (tmp_path / "made").exists()


def test_endless_output_is_cut_off(tmp_path):
    run = run_tool(["yes"], tmp_path, deadline_s=600, file_mb=1)
    assert run.returncode != 0
    assert len(run.output) == 1 << 20


def test_kill_9_leaves_no_tool_and_no_scratch_folder():
    program = f"""
from evoharness.eda_flow.tools.process import run_tool, scratch
with scratch() as folder:
    print(folder, flush=True)
    run_tool({STARTS_A_GRANDCHILD}, folder, deadline_s=600)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        folder = Path(parent.stdout.readline().decode().strip())
        grandchild = pid_in(folder / "pid")
        parent.kill()
    wait_until(lambda: gone(grandchild) and not folder.parent.exists())
