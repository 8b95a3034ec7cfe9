"""Hugging Face classifiers: opening them, and asking them quickly."""
