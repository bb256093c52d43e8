"""File lists, memory files, and code that only a simulator uses."""

from pathlib import Path

import pytest

from evoharness.eda_flow.frontend.sources.file_lists import FileList
from evoharness.eda_flow.frontend.sources.joined import baseline_source
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.gate.hazards import baseline_hazards
from evoharness.eda_flow.intake.folder import init_design
from evoharness.errors import UsageError
from tests.gate.bench import block
from tests.gate.test_init import write

ROM = """module rom #(parameter FILE = "") (input clk, input [1:0] a, output reg [7:0] y);
  reg [7:0] words [0:3];
  initial if (FILE != "")
    $readmemh(FILE,
              words);
  always @(posedge clk) y <= words[a];
endmodule
module top #(parameter TRACE = 0) (input clk, input [1:0] a, output [7:0] y, z);
  rom #("low.hex") low (clk, a, y);
  rom #("high.hex") high (clk, a, z);
  generate if (TRACE) begin
    initial $fopen("trace");
  end endgenerate
endmodule
"""
TABLES = """module top #(parameter TRACE = 0) (input clk, input [1:0] a, output reg [7:0] y, z);
  always @(posedge clk) {y, z} <= 64'h0dd0_0cc0_1bb0_0aa0 >> 16 * a;
endmodule
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed(files):
    first, *_ = write(Path(), files)
    found = FileList()
    found.read(first)
    found.add_library_files()
    return found


def test_a_file_list_as_simulators_take_it(monkeypatch):
    monkeypatch.setenv("RTL", "rtl")
    found = listed(
        {
            "sim/all.f": "\ufeff// files\r\n+incdir+inc+${RTL} -sv # options\r\n"
            "+define+A=8'hff+B+C=1+2 /* no.v */ -F sub/more.f\r\n$(RTL)/top.v -y lib +libext+.v",
            "sim/sub/more.f": '"two words.v" -DD',
            "sim/sub/two words.v": "",
            "rtl/top.v": "module top; leaf a (); endmodule // unused",
            "lib/leaf.v": "module leaf; twig b (); endmodule",
            "lib/twig.v": "module twig; endmodule",
            "lib/unused.v": "",
        }
    )
    assert [*map(str, found.files)] == [
        "sim/sub/two words.v", "rtl/top.v", "lib/leaf.v", "lib/twig.v"
    ]  # fmt: skip
    assert found.include_dirs == [Path("sim/inc"), Path("rtl")]
    assert found.defines == {"A": "8'hff", "B": "1", "C": "1+2", "D": "1"}


@pytest.mark.parametrize(
    ("text", "defines"),
    [
        ('+define+MODE="SUB"', {"MODE": '"SUB"'}),
        (r"+define+MODE=\"SUB\"", {"MODE": '"SUB"'}),
        ('+define+S="a // b+c+d"+T', {"S": '"a // b+c+d"', "T": "1"}),
        ("-DSTEP=2+W", {"STEP": "2+W"}),
        ("+define+W=8// width", {"W": "8"}),
    ],
)
def test_a_define_in_a_list_keeps_its_text(text, defines):
    assert listed({"a.f": text}) == FileList(defines=defines)


def test_a_path_in_a_list_keeps_its_folders():
    found = listed({"a.f": r"-I c++/inc +incdir+..\inc rtl\k.v rtl//m.v"})
    assert found.include_dirs == [Path("c++/inc"), Path("../inc")]
    assert found.files == [Path("rtl/k.v"), Path("rtl/m.v")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('+define+A="b', "not closed"),
        ("-f a.f", "lists itself"),
        ("-pvalue+W=4", "-pvalue"),
        ("$NOT_SET/a.v", "NOT_SET"),
    ],
)
def test_a_list_that_cannot_be_followed_says_why(text, message):
    with pytest.raises(UsageError, match=message):
        listed({"a.f": text})


def test_each_instance_gets_the_words_of_its_own_file(cache):
    data = {"rtl/low.hex": "0a // first\r\n1_B\r\n@3 d @2 c", "high.hex": "a0 b0 c0 d0 e0"}
    file, *_ = write(Path(), {"rtl/top.v": ROM, **data})
    design = init_design([file], Path("design"), cache)
    assert "$readmemh" not in design.baseline
    assert baseline_source(design).text == design.baseline
    assert check_source(design, TABLES, cache).accepted
    assert not check_source(design, TABLES.replace("1bb0", "0bb0"), cache).accepted


@pytest.mark.parametrize(
    ("data", "parameters", "message"),
    [
        ({"low.hex": "1"}, {}, r"top\.v:4: high\.hex was not found"),
        ({"low.hex": "1", "high.hex": "g1"}, {}, r"high\.hex has 'g1'"),
        ({"low.hex": "1", "high.hex": "1"}, {"TRACE": 1}, r"top\.v:12: \$fopen"),
    ],
)
def test_what_cannot_be_made_self_contained_is_named(cache, data, parameters, message):
    file, *_ = write(Path(), {"top.v": ROM, **data})
    with pytest.raises(UsageError, match=message):
        init_design([file], Path("design"), cache, parameters=parameters)


def test_a_name_that_is_not_declared_is_pointed_out(cache):
    source = "module block (input [3:0] a, output [3:0] y);\n  assign y = a + bb;\nendmodule\n"
    [warning] = baseline_hazards(block(source, clock=None), cache)
    assert "`bb` is not declared" in warning
