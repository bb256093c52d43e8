import shutil

import pytest

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Reset, load_design
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.intake.folder import init_design
from evoharness.errors import UsageError


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return [folder / name for name in files]


def module(body, ports=""):
    return f"module m(input clk, {ports} input [3:0] a, output reg [3:0] y);\n{body}\nendmodule\n"


def init(tmp_path, source, **options):
    return init_design(
        write(tmp_path, {"m.v": source}), tmp_path / "out", Cache(tmp_path / "cache"), **options
    )


def test_a_project_as_people_save_it_becomes_one_self_contained_folder(tmp_path, cache):
    project = tmp_path / "my r\u00e9seau"
    write(project, {"inc/w.vh": '\ufeff`ifndef W\r\n`define W 6\r\n`include "w.vh"\r\n`endif'})
    files = write(
        project,
        {
            "top.sv": """\ufeff// caf\u00e9\r\n`include "w.vh"\r
                `ifdef FPGA\r\n`include "gone.vh"\r\n`endif
                module top #(parameter int STEP = 1) (input logic i_clk, on, output [`W-1:0] y);
                  counter #(STEP * `SCALE) c (.clk(i_clk), .rst_n(on), .y);
                endmodule : top""",
            "counter.sv": """`include "w.vh"
                module counter #(parameter BY = 1) (input clk, rst_n, output logic [`W-1:0] y);
                  always_ff @(posedge clk or negedge rst_n) if (!rst_n) y <= '0; else y <= y + BY;
                endmodule""",
            "bench.sv": 'module bench; top t(); integer f; initial f = $fopen("log"); endmodule',
        },
    )
    design = init_design(
        files,
        tmp_path / "out dir",
        cache,
        include_dirs=[project / "inc"],
        defines={"SCALE": "3"},
        parameters={"STEP": 2},
    )
    shutil.rmtree(project)
    assert design == load_design(tmp_path / "out dir")
    assert (design.top, design.clock, design.max_latency) == ("top", "i_clk", 0)
    assert design.reset == Reset(name="on", active_low=True, asynchronous=True)
    by_six = """module top #(parameter STEP = 1) (input i_clk, on, output reg [5:0] y);
        always @(posedge i_clk or negedge on) if (!on) y <= 0; else y <= y + 6; endmodule"""
    assert check_source(design, by_six, cache).accepted


@pytest.mark.parametrize(
    ("port", "body", "named", "wanted"),
    [
        ("rst", "always @(posedge clk) y <= rst ? 5 : y + a;", None, (False, False)),
        ("rst", "always @(posedge clk) y <= rst ? y + a : 0;", None, (True, False)),
        ("wipe", "always @(posedge clk) y <= wipe ? 0 : y + a;", "wipe", (False, False)),
        ("first", "always @(posedge clk) y <= first ? 0 : y + a;", None, None),
        (
            "r",
            "always @(posedge clk, posedge r) if (r) y <= 0; else y <= y + a;",
            None,
            (False, True),
        ),
    ],
)
def test_the_reset_is_found_by_what_it_does(tmp_path, port, body, named, wanted):
    reset = init(tmp_path, module(body, f"input {port},"), reset=named).reset
    assert (reset and (reset.active_low, reset.asynchronous)) == wanted


def test_a_block_with_no_clock_can_have_no_latency(tmp_path):
    source = "module m(input [3:0] a, output y); assign y = ^a; endmodule"
    with pytest.raises(UsageError, match="no clock"):
        init(tmp_path, source, latency=1)
    assert init(tmp_path, source).clock is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (module("sram_512x32 s (); always @(posedge clk) y <= a;"), "sram_512x32.*not defined"),
        (module("wire [39999:0] w = a; always @* y = w;"), "^[^0-9]*32,768 bits[^0-9]*$"),
        (
            module('initial $system("ls");\ninitial $fopen("log");'),
            r"(?s)m\.v:2: \$system.*m\.v:3: \$fopen",
        ),
        (module('`include "gone.vh"'), r"m\.v:2.*gone\.vh.*not found"),
        (module("\nwire v = ;\nwire w = ;"), r"(?s)m\.v:3.*expected expression.*m\.v:4"),
        (module("always @* y = a;") + "module n(output y); assign y = 0; endmodule", "--top.*m, n"),
        ("m\0o\0d\0", "UTF-16"),
        ("", "no module"),
    ],
)  # fmt: skip
def test_what_is_not_supported_is_refused_by_name_and_nothing_is_written(tmp_path, source, message):
    with pytest.raises(UsageError, match=message):
        init(tmp_path, source)
    assert not (tmp_path / "out").exists()


def test_a_users_file_is_never_overwritten(tmp_path, cache):
    (mine,) = write(tmp_path, {"baseline.v": module("always @(posedge clk) y <= a;")})
    before = mine.read_bytes()
    with pytest.raises(UsageError, match="exists already"):
        init_design([mine], tmp_path, cache)
    assert (mine.read_bytes(), list(tmp_path.iterdir())) == (before, [mine])


def test_a_testbench_and_its_data_become_a_table_of_inputs(tmp_path):
    bench, _ = write(
        tmp_path,
        {
            "bench.v": """`include "m.v"
                module bench; reg clk = 0; reg [3:0] a, rows [0:2]; integer n; m dut(clk, a, );
                initial begin $readmemh("rows.hex", rows);
                  for (n = 0; n < 3; n = n + 1) begin a = rows[n]; #1 clk = 1; #1 clk = 0; end
                end endmodule""",
            "rows.hex": "3 c 5",
        },
    )
    design = init(tmp_path, module("always @(posedge clk) y <= a;"), testbench=bench, latency=2)
    assert design.stimulus.split() == ["a", "0b0011", "0b1100", "0b0101"]
    assert design.max_latency == 2


def test_a_file_that_appears_while_init_works_is_not_replaced(tmp_path, monkeypatch):
    def check_while_another_writes(*arguments):
        write(tmp_path, {"out/baseline.v": "mine"})
        return check_source(*arguments)

    monkeypatch.setattr(
        "evoharness.eda_flow.intake.folder.check_source", check_while_another_writes
    )
    with pytest.raises(UsageError, match="File exists"):
        init(tmp_path, module("always @(posedge clk) y <= a;"))
    assert (tmp_path / "out/baseline.v").read_text() == "mine"
