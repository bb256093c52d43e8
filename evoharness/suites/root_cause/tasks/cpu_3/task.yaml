workspace: ../designs/cpu
split: held_out
answer:
  file: rtl/core.v
  lines: [17]
  change: >-
    Require ex_rd != 0 in ex_writes, or a result meant for r0 is forwarded to its readers.
  terms: [["ex_rd"], ["!= 0", "!= 3'd0", "zero", "r0"]]
plant: "wire ex_writes = ex_valid;"
