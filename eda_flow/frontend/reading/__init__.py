"""Has Yosys read a screened source, with its own Verilog reader or with slang."""
