# Runs before OpenROAD loads a design. Yosys keeps `signed` on ports and wires, which means nothing
# in a netlist and is a syntax error to OpenROAD's reader.
apply {{path} {
  set file [open $path]
  set text [read $file]
  close $file
  if {[regsub -all -line {^(\s*(?:input|output|wire)) signed } $text {\1 } text]} {
    set file [open $path w]
    puts -nonewline $file $text
    close $file
  }
}} $::env(RESULTS_DIR)/1_2_yosys.v
