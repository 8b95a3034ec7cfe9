"""What the validator knows of a swap, as named numbers."""
