workspace: ../designs/cpu
split: held_out
answer:
  file: model/iss.py
  lines: [29]
  change: >-
    Shift signed(a), so that the model's sra keeps the sign.
  terms: [["sign"]]
plant: '"sra": a >> (b & 15),'
