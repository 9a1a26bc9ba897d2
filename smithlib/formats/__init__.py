"""The formats of other tools, one module for each. Records go in and steps come out, with no I/O."""
