"""Replaces secrets with placeholders before they reach a disk or a provider. See docs/masking.md."""

from .exact import cut_off_at, fingerprint, spellings
from .masker import Masker
from .spans import count_placeholders
from .stream import Stream
from .vault import Vault

__all__ = ["Masker", "Stream", "Vault", "count_placeholders", "cut_off_at", "fingerprint", "spellings"]
