"""The command line, and the host that runs the three functions on one machine."""
