"""The ticker function: find what is due, claim it, fan out."""
