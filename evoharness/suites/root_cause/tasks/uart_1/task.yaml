workspace: ../designs/uart
split: search
answer:
  file: rtl/sync_fifo.v
  lines: [22]
  change: >-
    Raise full when the level reaches DEPTH. With > the queue takes a ninth byte over its oldest.
  terms: [["DEPTH"], [">=", "=="]]
plant: "assign full  = level > DEPTH;"
