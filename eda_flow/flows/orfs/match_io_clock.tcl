# Runs before clock-tree synthesis. As soon as the tree exists, and so before timing is repaired,
# the ports' virtual clock is given the middle of the tree's range of latencies.
proc match_io_clock {args} {
  if {[llength [all_registers]] == 0} {
    return
  }
  with_output_to_variable report {report_clock_latency -digits 4}
  if {![regexp {([0-9.]+) +([0-9.]+) latency} $report -> earliest latest]} {
    error "no clock latency in: $report"
  }
  set latency [expr {($earliest + $latest) / 2}]
  set_clock_latency $latency [get_clocks io_clock]
  puts "io_clock latency $latency"
}
trace add execution clock_tree_synthesis leave match_io_clock
