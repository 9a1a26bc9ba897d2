"""The earlier name of template.py."""

from .template import Parts, Path, Split, has_strings, join, lost_signatures, parts

__all__ = ["Parts", "Path", "Split", "has_strings", "join", "lost_signatures", "parts"]
