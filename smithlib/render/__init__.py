"""Entries as text for people and programs. Recorded text always stays text."""
