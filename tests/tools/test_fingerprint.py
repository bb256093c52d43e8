"""A cached result outlives a change to code that it cannot reach, and no other."""

import importlib.util
from pathlib import Path

import grimp
import pytest

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.tools import fingerprint
from evoharness.eda_flow.tools.fingerprint import code_fingerprint, files_behind

GATE = "evoharness.eda_flow.gate.checks"
FLOW = "evoharness.eda_flow.flows.builtin.flow"
REWRITER = "evoharness.eda_flow.rewrites.rewrite"


def test_every_module_that_a_step_imports_is_covered():
    graph = grimp.build_graph("evoharness", cache_dir=None)
    for step in (GATE, FLOW, REWRITER, "evoharness.suites.rtl_tasks.benchmark"):
        imported = graph.find_upstream_modules(step) | {step}
        files = {Path(importlib.util.find_spec(name).origin).resolve() for name in imported}
        assert files <= {path.resolve() for path in files_behind(step)}


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("rewrites/passes/retiming.py", {REWRITER}),
        ("gate/lowering.ys", {GATE}),
        ("flows/builtin/sta.tcl", {FLOW}),
        ("flows/builtin/placer.py", {FLOW}),
        ("flows/orfs/reader.py", set()),
        ("technology/cells.py", {GATE, FLOW, REWRITER}),
        ("logic/simulator.c", {GATE, FLOW, REWRITER}),
    ],
)
def test_a_file_counts_only_for_the_steps_that_use_it(file, steps):
    using = {s for s in (GATE, FLOW, REWRITER) if any(p.match(file) for p in files_behind(s))}
    assert using == steps


def test_a_change_to_a_steps_code_is_noticed_unless_only_its_inputs_count(tmp_path, monkeypatch):
    package = tmp_path / "evoharness"
    package.mkdir()
    (package / "step.py").write_text("from evoharness.used import X\n")
    monkeypatch.setattr(fingerprint, "_ROOT", tmp_path)

    def forget():
        code_fingerprint.cache_clear()
        fingerprint._read.cache_clear()

    def stored_after_editing(name, value):
        (package / name).write_text(f"X = {value}\n")
        forget()

        def compute():
            return value

        compute.__module__ = "evoharness.step"
        cache = Cache(tmp_path / "cache")
        return [cache.get("step", [], int, compute, inputs_only=only) for only in (False, True)]

    assert stored_after_editing("used.py", 1) == [1, 1]
    assert stored_after_editing("unused.py", 2) == [1, 1]
    assert stored_after_editing("used.py", 3) == [3, 1]
    forget()
