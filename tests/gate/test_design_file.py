import pytest

from evoharness.eda_flow.design import BUNDLED, load_design
from evoharness.eda_flow.gate.checks import check_source
from evoharness.errors import UsageError

SOURCE = """module m(input clk, input [3:0] a, output reg [3:0] y);
  always @(posedge clk) y <= a;
endmodule"""
MINIMAL = "top: m\nbaseline: m.v\nclock: clk\n"


@pytest.fixture
def load(tmp_path):
    def load(text, table=""):
        (tmp_path / "m.v").write_text(SOURCE)
        (tmp_path / "in.csv").write_text(table, encoding="utf-8", newline="")
        (tmp_path / "design.yaml").write_text(text, encoding="utf-8", newline="")
        return load_design(tmp_path)

    return load


def test_a_file_saved_on_windows_loads_like_any_other(load):
    saved = "\ufeff# caf\u00e9\r\n" + MINIMAL.replace("\n", "\r\n")
    assert load(saved) == load(MINIMAL)
    assert load(MINIMAL).baseline == SOURCE
    assert load(MINIMAL).max_latency == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must be a mapping"),
        ("top: [", "Cannot load"),
        ("top: m\nclock: clk", "baseline: Field required"),
        (MINIMAL.replace("m.v", "gone.v"), "gone.v"),
        (MINIMAL + "clock: clk2", "line 4 repeats the key clock"),
        (MINIMAL + "latancy: {}", "latancy: there is no such field"),
        (MINIMAL + "latency: {a: {max: -1}}", "latency.a.max"),
        (MINIMAL + "latency: {a: {max: 1}, b: {max: 1}}", "exactly one"),
        (MINIMAL + "latency: {a: {max: 1, max_over: {b: 1}}}", "b, which is not"),
        (MINIMAL + "latency: {a: {max: 1}, b: {max: 1, inputs: [a, a]}}", "listed twice"),
        (MINIMAL.replace("clk", "null") + "latency: {a: {max: 1}}", "no clock"),
        (MINIMAL + "reset: {name: clk, active_low: no, asynchronous: no}", "same port"),
        (MINIMAL + "target_mhz: .nan", "target_mhz"),
    ],
)
def test_a_mistake_in_the_file_is_named(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("text", "table", "message"),
    [
        (MINIMAL.replace("clk", "a"), "", "clock `a` is not a one-bit input"),
        (MINIMAL + "parameters: {N: 1}", "", "has no parameter N"),
        (MINIMAL + "latency: {a: {max: 1}, b: {max: 1, inputs: [y]}}", "", "`y`.*not a data input"),
        (MINIMAL + "stimulus: in.csv", "b\n1\n", "column 'b'"),
        (MINIMAL + "stimulus: in.csv", "a\n1\n16\n", "Line 3.*does not fit 4 bits"),
        (MINIMAL + "stimulus: in.csv", "a\n1,2\n", "Line 2.*2 values"),
        (MINIMAL + "stimulus: in.csv", "\ufeffa\r\nten\r\n", "'ten' is not a number"),
    ],
)
def test_a_file_that_does_not_fit_its_baseline_is_the_users_error(
    load, text, table, message, cache
):
    with pytest.raises(UsageError, match=message):
        check_source(load(text, table), SOURCE, cache)


def test_an_unknown_design_lists_the_bundled_ones():
    with pytest.raises(UsageError, match=r"no design mac_aray.*fir, .*mac_array"):
        load_design("mac_aray")


@pytest.mark.parametrize("name", sorted(path.parent.name for path in BUNDLED.glob("*/design.yaml")))
def test_each_bundled_design_and_its_starts_pass_the_source_check(name, cache):
    design = load_design(name)
    for source in (design.baseline, *design.starts.values()):
        verdict = check_source(design, source, cache)
        assert verdict.accepted, verdict.reason
