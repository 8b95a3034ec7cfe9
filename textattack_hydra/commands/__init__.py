"""Each command as a Python function, in the order of its page of the manual."""
