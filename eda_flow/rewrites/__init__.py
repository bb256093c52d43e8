"""General transformations of a design, one set for each fix family."""
