"""Makes a design folder from a user's own RTL."""
