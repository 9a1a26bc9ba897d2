"""What tool calls did: one model of a call, whichever agent made it, and of the changes to files."""
