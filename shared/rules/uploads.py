"""The limits on a JSON document that is sent in parts."""

PART_CHARACTERS = 120_000
"""Of ASCII. If each must be escaped, a part still fits a request."""
MOST_PARTS = 200
