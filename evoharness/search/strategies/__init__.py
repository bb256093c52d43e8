"""The searches: each decides which trials to order next."""
