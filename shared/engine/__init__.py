"""How a slot becomes a run, and how a run ends."""
