#!/bin/sh
set -e
mkdir -p build
iverilog -g2012 -s tb_core -o build/sim rtl/*.v tb/*.sv
vvp -n build/sim
python3 model/iss.py build/retired.txt
