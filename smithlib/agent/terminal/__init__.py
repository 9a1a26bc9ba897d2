"""The agent as a person or a script meets it: its input, its display and the interactive prompt."""
