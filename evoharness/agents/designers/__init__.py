"""What rewrites a design in an attempt: the rewriter, or a back end with tools and a prompt."""
