"""One module for each kind of timing."""
