"""Anything that classifies, behind one interface."""
