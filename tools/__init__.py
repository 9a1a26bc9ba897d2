"""Generators of the files that derive from the commands' flag tables. Run them with `make man`."""
