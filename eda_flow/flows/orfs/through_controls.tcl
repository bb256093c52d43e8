# Takes the place of unsign_netlist.tcl for a design in which registers drive set or clear pins.
# The constraints that each stage writes for the next one leave this variable out.
source [file join [file dirname [info script]] unsign_netlist.tcl]
trace add execution read_sdc leave {apply {args {set ::sta_preset_clear_arcs_enabled 1}}}
