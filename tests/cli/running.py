"""Runs the real command, as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CUSTOM = ["+experiment=custom", "suite._target_=tests.cli.toy_suite.Toy"]


def spawn(*words, cwd=ROOT, env=None):
    inherited = {name: value for name, value in os.environ.items() if "ANTHROPIC" not in name}
    return subprocess.Popen(
        [sys.executable, "-m", "evoharness", *map(str, words)],
        cwd=cwd,
        env={**inherited, "PYTHONPATH": str(ROOT), **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def evoharness(*words, status=0, **options):
    with spawn(*words, **options) as process:
        out, err = process.communicate()
    assert process.returncode == status, out + err
    assert "Traceback" not in err
    return out + err if status not in (0, 1) else out


def rows(folder, kind, journal="journal.jsonl"):
    path = folder / journal
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [row for row in map(json.loads, lines) if row["kind"] == kind]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())
