"""The real ticker, fire and api handlers, under seeded faults. See docs/testing.md."""
