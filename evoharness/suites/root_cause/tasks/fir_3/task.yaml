workspace: ../designs/fir
split: search
answer:
  file: tb/sample_driver.sv
  lines: [30]
  change: >-
    Lower in_valid after each sample. Left high through a gap, it feeds the sample in twice.
  terms: [["in_valid"], ["0", "low", "deassert"]]
plant: "in_valid = n + 1 < SAMPLES;"
