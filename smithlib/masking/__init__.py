"""Replaces secrets with placeholders before they reach a disk or a provider, and seals them. See docs/masking.md."""

from ..core.errors import MissingKeyError
from .cipher import decrypted_remains
from .fingerprints import SCRUBBED_ATTRIBUTE, ScrubList, fingerprint
from .keyfile import key_path
from .masker import Masker
from .scrubber import Scrubber
from .sealed import SealedBytes, add_known, keep_known, reveal, reveal_bytes, revealing, sealed_texts
from .spans import LONGEST_PLACEHOLDER, count_placeholders, is_in_placeholder
from .spellings import cut_off_at, spellings, telling_line
from .stream import Stream
from .vault import Vault

__all__ = [
    "LONGEST_PLACEHOLDER",
    "SCRUBBED_ATTRIBUTE",
    "Masker",
    "MissingKeyError",
    "ScrubList",
    "Scrubber",
    "SealedBytes",
    "Stream",
    "Vault",
    "add_known",
    "count_placeholders",
    "cut_off_at",
    "decrypted_remains",
    "fingerprint",
    "is_in_placeholder",
    "keep_known",
    "key_path",
    "reveal",
    "reveal_bytes",
    "revealing",
    "sealed_texts",
    "spellings",
    "telling_line",
]
