# Expects clock_port and reset_port (either may be empty), period, io_delay, clock_transition,
# paths, through_controls (0 or 1), and wires (loads in femtofarads, each with its nets).
read_liberty cells.lib
read_verilog netlist.v
link_design top
set_cmd_units -time ns -capacitance fF

set data_inputs [all_inputs]
if {$clock_port eq ""} {
  create_clock -name clock -period $period
} else {
  create_clock -name clock -period $period [get_ports $clock_port]
  set data_inputs [lsearch -all -inline -not -exact $data_inputs [get_ports $clock_port]]
  set_clock_transition $clock_transition [get_clocks clock]
}
if {[llength $data_inputs]} {
  set_input_delay $io_delay -clock clock $data_inputs
}
set_output_delay $io_delay -clock clock [all_outputs]

# By default a path ends at a set or clear pin, although the register passes it on at once.
set sta_preset_clear_arcs_enabled $through_controls

# The reset port reaches those pins by a tree that, like the clock's, this flow does not build.
set asynchronous_pins [all_registers -async_pins]
if {$reset_port ne "" && [llength $asynchronous_pins]} {
  set_false_path -from [get_ports $reset_port] -to $asynchronous_pins
  set_false_path -from [get_ports $reset_port] -through $asynchronous_pins
}

foreach {load nets} $wires {
  set_load $load [get_nets $nets]
}

report_checks -path_delay max -group_count $paths -digits 4
