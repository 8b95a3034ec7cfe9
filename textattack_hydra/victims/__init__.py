"""Anything that classifies, behind one interface and one query gate."""
