#!/bin/sh
set -e
mkdir -p build
iverilog -g2012 -s tb_cache -o build/sim rtl/*.v tb/*.sv
vvp -n build/sim
python3 model/check_trace.py build/trace.txt
