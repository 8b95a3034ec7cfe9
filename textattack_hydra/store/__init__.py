"""The run folder: its manifest and its typed records."""
