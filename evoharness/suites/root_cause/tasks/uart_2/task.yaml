workspace: ../designs/uart
split: search
answer:
  file: rtl/baud_gen.v
  lines: [14]
  change: >-
    Reload the counter with divisor - 1. Each tick is a cycle too long, which loopback hides.
  terms: [["divisor"], ["- 1", "- 8'd1", "minus one"]]
plant: "else if (tick) count <= divisor;"
