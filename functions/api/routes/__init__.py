"""Each module here has a `router`, and is served by being here."""
