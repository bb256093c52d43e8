workspace: ../designs/cache
split: validation
answer:
  file: rtl/dcache.v
  lines: [24]
  change: >-
    Build the victim's address from line_tag. With req_tag the old line overwrites the word being fetched.
  terms: [["line_tag"]]
plant: "wire [5:0] victim_addr = {req_tag, index};"
