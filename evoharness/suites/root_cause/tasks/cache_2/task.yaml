workspace: ../designs/cache
split: validation
answer:
  file: model/check_trace.py
  lines: [26]
  change: >-
    Discard the index from the dirty set, so that a filled line is clean.
  terms: [["index"], ["dirty"]]
plant: "self.dirty.discard(tag)"
