"""The helper models, each loaded once, and running torch models quickly."""
