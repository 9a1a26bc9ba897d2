"""Replaces secrets with placeholders before they reach a disk or a provider. See docs/masking.md."""

from smithlib.masking.exact import fingerprint, spellings
from smithlib.masking.masker import Masker
from smithlib.masking.spans import count_placeholders
from smithlib.masking.stream import Stream
from smithlib.masking.vault import Vault

__all__ = ["Masker", "Stream", "Vault", "count_placeholders", "fingerprint", "spellings"]
