"""One example from start to finding. `engine.py` is the place to start."""
