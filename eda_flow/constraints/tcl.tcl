# Runs user.sdc in a safe interpreter, which has no files, programs or channels. Each command that
# Tcl does not know goes to calls.txt, and gets its answer from the dictionary `answers`.
set log [open calls.txt w]
set clocks 0

proc log_words {kind words} {
  set coded [join [lmap word $words {binary encode hex [encoding convertto utf-8 $word]}] ,]
  puts $::log "$kind $::line $coded"
  return $coded
}

proc called {args} {
  set name [lindex $args 0]
  # The index in `data[3]`, where it has no braces around it.
  if {[llength $args] == 1 && [regexp {^[0-9*?:]+$} $name]} {
    return "\[$name\]"
  }
  set key "$::clocks:[log_words call $args]"
  incr ::clocks [string match create_* $name]
  if {[dict exists $::answers $key]} {
    return [join [dict get $::answers $key]]
  }
}

set child [interp create -safe]
$child alias unknown called
foreach command {after vwait update interp} {
  $child hide $command
}
$child eval {
  catch {rename clock {}}
  proc puts {args} {}
  proc echo {args} {}
  proc sizeof_collection {objects} {llength $objects}
  proc index_collection {objects index} {lindex $objects $index}
  proc foreach_in_collection {args} {tailcall foreach {*}$args}
  proc add_to_collection {args} {concat {*}[lsearch -all -inline -not -exact $args -unique]}
  proc append_to_collection {args} {
    set rest [lassign [lsearch -all -inline -not -exact $args -unique] name]
    tailcall lappend $name {*}[concat {*}$rest]
  }
}

# One command at a time, so that each has its line and an error hides no later one.
set file [open user.sdc]
fconfigure $file -encoding utf-8
set pending ""
set number 0
while {[gets $file text] >= 0} {
  incr number
  if {$pending eq ""} {
    set line $number
  }
  if {[regexp {^\s*[^#\s].*\\[ \t]+$} $text]} {
    log_words error [list "a space follows the backslash that should continue the line"]
    set text [string trimright $text]
  }
  append pending $text \n
  if {[info complete $pending]} {
    set ended [$child eval [list catch $pending ::_result]]
    if {$ended == 1} {
      log_words error [list [$child eval {set ::_result}]]
    }
    set pending ""
    if {$ended == 2} {
      break
    }
  }
}
if {$pending ne ""} {
  log_words error [list "a brace, a bracket or a quote is not closed"]
}
close $log
