"""A table or a testbench gives the cycles that its author meant, or a message."""

import pytest

from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.gate.simulation import user_stimulus
from evoharness.eda_flow.gate.simulation.baseline import read_baseline
from evoharness.eda_flow.intake.folder import init_design
from evoharness.errors import UsageError

SOURCE = """module m(input clk, rst, input [3:0] word, output reg [3:0] y);
  always @(posedge clk) y <= rst ? 0 : y + word;
endmodule"""
CONTRACT = """top: m\nbaseline: m.v\nclock: clk
reset: {name: rst, active_low: false, asynchronous: false}\n"""
FIVE, SEVEN, ANY = "1010", "1110", "xxxx"
BENCH = """module tb; reg clk = 0, rst = 0; reg [3:0] word = 5; m dut(clk, rst, word, );
  always #1 clk = ~clk; {} endmodule"""


@pytest.fixture
def rows(tmp_path, cache):
    def rows(text, key="stimulus"):
        (tmp_path / "m.v").write_text(SOURCE)
        (tmp_path / "given").write_text(text, newline="")
        (tmp_path / "design.yaml").write_text(f"{CONTRACT}{key}: given")
        return read_baseline(load_design(tmp_path), cache).user_rows

    return rows


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        ("word\n5\n\n7\n", [FIVE + "0", ANY + "0", SEVEN + "0"]),
        ("\nword\r\n5\r\n\r\n\r\n", [FIVE + "0"]),
        ("rst,word\n1,5\n,\n,\n", [FIVE + "1"]),
        ("rst,word\n1,5\n  \n0,7\n", [FIVE + "1", SEVEN + "0"]),
        ("rst;word\n1;5\n0;7\n", [FIVE + "1", SEVEN + "0"]),
        ("rst\tword\n1\t5\n\t7\n", [FIVE + "1", SEVEN + "x"]),
        ("clk,rst,word\n0,0,5\n1,0,5\n0,0,7\n1,0,7\n", [FIVE + "0", SEVEN + "0"]),
        ("rst,word\nx,5\nx,5\n", [FIVE + "x"] * 2),
        ("cycle,rst,word\n0,1,5\n1,0,7\n", [FIVE + "1", SEVEN + "0"]),
        (",word\n0,5.0\n1,\n2,-001\n", [FIVE + "0", ANY + "0", "11110"]),
        ("rst,word,\n1,5,\n", [FIVE + "1"]),
    ],
)
def test_a_table_is_read_as_it_was_meant(rows, table, wanted):
    assert rows(table) == wanted


def test_a_clock_column_that_never_toggles_leaves_a_cycle_for_each_row(rows):
    assert rows("clk,word\n1,5\n1,7\n") == [FIVE + "0", SEVEN + "0"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("clk,word\n0,5\n1,7\n", "Line 3.*as the clock clk rises"),
        ("cycle,word\n0,5\n10,7\n", "Line 3.*count up by one"),
        ("rst,word\n1,5\n,\n0,7\n", "Line 3.*only empty cells"),
        ("word\n0011\n", "Write 0b0011 or 11"),
        ('word\n"5\n', "not CSV"),
        ("w\0o\0r\0d\0", "UTF-16"),
        ("", "given is empty"),
    ],
)
def test_a_table_that_could_mean_two_things_is_refused(rows, table, message):
    with pytest.raises(UsageError, match=message):
        rows(table)


@pytest.fixture
def init(tmp_path, cache, monkeypatch):
    def init(body):
        (tmp_path / "m.v").write_text(SOURCE)
        (tmp_path / "tb.v").write_text(BENCH.format(body))
        return init_design([tmp_path / "m.v"], tmp_path / "out", cache, testbench=tmp_path / "tb.v")

    monkeypatch.setattr(user_stimulus, "MAX_USER_CYCLES", 100)
    return init


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("initial #202 $finish;", "more than 100 cycles"),
        ("", "more than 100 cycles"),
        ("m other(clk, rst, ~word, ); initial #8 $finish;", r"several.*tb\.dut, tb\.other"),
        (
            'integer f, n; initial begin f = $fopen("gone", "r"); n = $fscanf(f, "%d", word); '
            "#8 $finish; end",
            "needs a file",
        ),
    ],
)
def test_init_never_keeps_a_part_of_a_testbench(init, tmp_path, body, message):
    with pytest.raises(UsageError, match=message):
        init(body)
    assert not (tmp_path / "out").exists()


def test_a_testbench_of_just_the_limit_is_kept_whole(init):
    assert init("initial #200 $finish;").stimulus.split()[1:] == ["0b0,0b0101"] * 100


def test_a_testbench_in_the_design_file_is_not_cut_either(rows):
    with pytest.raises(UsageError, match="more than 50,000 cycles"):
        rows(BENCH.format("initial #100002 $finish;"), "testbench")
