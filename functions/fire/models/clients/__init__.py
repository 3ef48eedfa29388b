"""One module for each provider, whose `model(runner, name, transport)` is a context manager."""
