"""Netlists of library cells, and their buffers and sizes, for the flow and for the rewriter."""
