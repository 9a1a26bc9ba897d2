"""Recording any command under a pseudo-terminal."""
