"""The worker behind `routines work`."""
