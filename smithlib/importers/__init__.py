"""Importing other tools' transcripts. `archive.import_paths` is the way in."""
