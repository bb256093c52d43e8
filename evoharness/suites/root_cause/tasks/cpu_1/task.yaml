workspace: ../designs/cpu
split: held_out
answer:
  file: rtl/bypass.v
  lines: [15]
  change: >-
    Give from_ex priority over from_wb: the younger result must win.
  terms: [["from_ex", "execute"], ["priority", "first", "before", "swap"]]
plant: "assign value = from_wb ? wb_value : from_ex ? ex_value : stored;"
