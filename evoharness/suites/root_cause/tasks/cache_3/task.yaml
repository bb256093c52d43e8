workspace: ../designs/cache
split: validation
answer:
  file: tb/slow_memory.sv
  lines: [18]
  change: >-
    Ignore req in the cycle of ack, or the memory does a request twice.
  terms: [["ack"]]
plant: "if (req) begin"
