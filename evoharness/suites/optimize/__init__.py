"""`optimize`: a run that speeds one design up, each attempt starting from the best so far."""
