from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.frontend import elaborate as frontend
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.reading import readers
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.rewrites.rewrite import rewrite
from tests.flows.circuits import ACCUMULATOR, design_of


def test_from_init_to_the_first_rewrite_a_baseline_is_parsed_once(tmp_path, monkeypatch):
    texts, run_yosys = [], readers.run_yosys
    monkeypatch.setattr(
        readers,
        "run_yosys",
        lambda script, files, *rest: (
            texts.append(files["design.v"]) or run_yosys(script, files, *rest)
        ),
    )
    preprocess.cache_clear()
    cache, file = Cache(tmp_path / "cache"), Path(tmp_path, "top.v")
    file.write_text(ACCUMULATOR)

    design = init_design([file], tmp_path / "design", cache)
    verdict = Judge(design, BuiltinFlow(cache, NANGATE45), cache).check(design.baseline).verdict
    assert rewrite(design, verdict.screened, verdict.latency, ["sklansky_adders"], cache).moves

    assert sum("total + held" in text for text in texts) == 1
    assert preprocess.cache_info().misses == 3, "for synthesis, for a simulator, and the rewrite"


def test_ports_are_as_declared_and_parameters_in_their_order(cache):
    source = """module top #(parameter Z = 2, A = Z + 1) (
        input [0:A] up, input signed [Z+2:1] down, input plain, output [5:5] y);
        parameter BODY = 1; assign y = up[0] ^ down[1] ^ plain; endmodule"""
    read = frontend.elaborate(design_of(source, parameters={"Z": 4}), source, cache)
    assert [(p.name, p.direction, p.declared_range, p.signed) for p in read.ports] == [
        ("up", "input", "[0:5] ", False),
        ("down", "input", "[6:1] ", True),
        ("plain", "input", "", False),
        ("y", "output", "[5:5] ", False),
    ]
    assert read.ports[0].bit_names()[:2] == ["up[5]", "up[4]"]
    assert list(read.parameters.items()) == [("Z", "4"), ("A", "5")]
