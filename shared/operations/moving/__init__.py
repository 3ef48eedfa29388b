"""Exporting a guild, and importing into one."""
