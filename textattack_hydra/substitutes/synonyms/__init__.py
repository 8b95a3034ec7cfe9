"""The sources of synonyms."""
