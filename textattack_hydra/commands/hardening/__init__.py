"""The steps of `harden`."""
