"""Elaborates a file as its user would: with the tools themselves, and none of our front end."""

from contextlib import suppress

from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.yosys import run_yosys


def elaborates(source, top, parameters, folder):
    """The tools that accept an instance of `top` with these parameters, such as `.W(8)`."""
    files = {"design.v": source, "user.v": f"module user; {top} #({parameters}) it (); endmodule\n"}
    # Without -defer, Yosys elaborates every module at its defaults too.
    script = "read_verilog -sv -defer design.v; read_verilog user.v; hierarchy -check -top user"
    tools = set() if run_yosys(script, files, 20).returncode else {"yosys"}
    with suppress(icarus.NotCompiled):
        icarus.build(folder, files, ["-s", "user"])
        tools.add("icarus")
    return tools
