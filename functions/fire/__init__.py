"""The fire function: carry out runs and other due work."""
