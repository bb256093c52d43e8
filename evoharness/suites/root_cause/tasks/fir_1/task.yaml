workspace: ../designs/fir
split: search
answer:
  file: model/fixed_point.h
  lines: [5]
  change: >-
    Shift right in place of dividing. Division truncates negative values towards zero.
  terms: [[">>", "shift", "floor"]]
plant: "return (value + one / 2) / one;"
