create_clock -name core_clock -period 0.3216 [get_ports {clk}]
# After clock-tree synthesis, give this clock the tree's latency: set_clock_latency.
create_clock -name io_clock -period 0.3216
set_input_delay 0.1 -clock io_clock [all_inputs -no_clocks]
set_output_delay 0.1 -clock io_clock [all_outputs]
