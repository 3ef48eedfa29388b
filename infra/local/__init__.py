"""The three functions on one machine."""
