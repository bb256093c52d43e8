#!/bin/sh
set -e
mkdir -p build
g++ -o build/vectors model/*.cpp
build/vectors build/stimulus.hex build/expected.hex
iverilog -g2012 -s tb_filter -o build/sim rtl/*.v tb/*.sv
vvp -n build/sim | tee build/sim.log
grep -q "TEST PASSED" build/sim.log
