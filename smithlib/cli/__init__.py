"""One module per command, over a shared table of flags and one runner."""
