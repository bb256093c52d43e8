# Expects clock_port (may be empty), period, io_delay, paths, and wires (nets and femtofarads).
read_liberty cells.lib
read_verilog netlist.v
link_design top

set data_inputs [all_inputs]
if {$clock_port eq ""} {
  create_clock -name clock -period $period
} else {
  create_clock -name clock -period $period [get_ports $clock_port]
  set data_inputs [lsearch -all -inline -not -exact $data_inputs [get_ports $clock_port]]
  # What a leaf buffer of a clock tree gives.
  set_clock_transition 0.01 [get_clocks clock]
}
if {[llength $data_inputs]} {
  set_input_delay $io_delay -clock clock $data_inputs
}
set_output_delay $io_delay -clock clock [all_outputs]

foreach {net load} $wires {
  set_load $load [get_nets $net]
}

# Reset recovery is in another group: a reset tree, like the clock's, is the back end's to build.
report_checks -path_delay max -path_group clock -group_count $paths -digits 4
puts "end of report"
