"""Whether a reader would call a flip a real fault."""
