"""Rows in, records out: the checks before an attack, scheduling and workers."""
