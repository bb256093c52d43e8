# Expects clock_port and reset_port (either may be empty), period, clock_transition, derate, paths
# and through_controls (0 or 1). In wires, port_loads and the delays of reports, each value in
# femtofarads or nanoseconds is followed by its nets. The loops show the rest.
read_liberty cells.lib
read_verilog netlist.v
link_design top
set_cmd_units -time ns -capacitance fF

if {$clock_port eq ""} {
  create_clock -name clock -period $period
} else {
  create_clock -name clock -period $period [get_ports $clock_port]
  set_clock_transition $clock_transition [get_clocks clock]
}
if {$derate != 1} {
  set_timing_derate -late $derate
}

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
foreach {load ports} $port_loads {
  set_load $load [get_ports $ports]
}
foreach {transition cell pin from_pin ports} $drivers {
  if {$cell eq ""} {
    set_input_transition $transition [get_ports $ports]
  } else {
    set_driving_cell -lib_cell $cell -pin $pin -from_pin $from_pin \
      -input_transition_rise $transition -input_transition_fall $transition [get_ports $ports]
  }
}

# Gives the ports their delays, and returns them with the pins.
proc path_ends {set_delay delays pins} {
  set found [expr {[llength $pins] ? [get_pins $pins] : {}}]
  foreach {delay names} $delays {
    set ports [get_ports $names]
    $set_delay $delay -clock clock $ports
    lappend found {*}$ports
  }
  return $found
}

foreach {is_whole input_delays output_delays first_pins last_pins} $reports {
  if {$is_whole} {
    path_ends set_input_delay $input_delays {}
    path_ends set_output_delay $output_delays {}
    report_checks -path_delay max -group_count $paths -digits 4
  } else {
    report_checks -path_delay max -group_count $paths -digits 4 \
      -from [path_ends set_input_delay $input_delays $first_pins] \
      -to [path_ends set_output_delay $output_delays $last_pins]
  }
  puts "End of report"
}
