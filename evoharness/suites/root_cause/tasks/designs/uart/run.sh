#!/bin/sh
set -e
mkdir -p build
iverilog -g2012 -s tb_uart -o build/sim rtl/*.v tb/*.sv
vvp -n build/sim | tee build/sim.log
grep -q "TEST PASSED" build/sim.log
