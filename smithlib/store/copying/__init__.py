"""Copies of a session: a fork of one branch, a salvage of a damaged file, a scrubbed replacement."""
