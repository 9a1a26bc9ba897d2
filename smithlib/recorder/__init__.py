"""Recording any command, through pipes or under a pseudo-terminal."""
