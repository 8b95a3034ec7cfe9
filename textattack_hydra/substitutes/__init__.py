"""Which words may change, and into what."""
