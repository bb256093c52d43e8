workspace: ../designs/fir
split: search
answer:
  file: rtl/filter_top.v
  lines: [14]
  change: >-
    Add two guard bits to SUM_W. The sum wraps before it reaches the saturation.
  terms: [["SUM_W"], ["+ 2", "+ 1", "guard", "wide"]]
plant: "localparam SUM_W = SAMPLE_W + COEFF_W;"
