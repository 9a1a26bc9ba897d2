"""smith-setup --agents: smith's entries in the settings of other programs, and how to take them out again."""
