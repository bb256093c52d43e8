workspace: ../designs/uart
split: search
answer:
  file: rtl/sync_fifo.v
  lines: [22]
  change: >-
    Raise full when the level reaches DEPTH. With > the queue takes a ninth byte over its oldest.
  terms: [["DEPTH"], [">=", "==", "equal", "reach"]]
plant: "assign full  = level > DEPTH;"
