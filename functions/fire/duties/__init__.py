"""One module for each kind of record that falls due, named after it, with a `perform`."""
