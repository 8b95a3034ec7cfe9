"""The `hydratext` command: parse, call, print."""
