"""The files that `routines import` reads, and the one that `routines export` writes."""
