"""The session file: smith-format(5) in code."""
