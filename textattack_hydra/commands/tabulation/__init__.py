"""The steps of `table`: reading its plan, and loading and checking its models."""
