"""Which words may change, into what, and how alike the result is."""
