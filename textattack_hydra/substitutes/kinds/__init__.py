"""The kinds of edit other than synonyms. No validator rates them, so each is real by its own rules."""
