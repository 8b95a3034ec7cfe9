"""Rows in, records out: reading files, scheduling and the run folder."""
