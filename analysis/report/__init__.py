"""The HTML report of a run, and the comparison page of a sweep."""
