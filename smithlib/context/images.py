"""Recognises the images that providers accept."""

from __future__ import annotations

import re

from ..core.errors import InputError
from ..core.model import Image

IMAGE_BYTES = 3_750_000  # 5 MB as base64, the most that Anthropic takes
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def as_image(data: bytes) -> Image | None:
    """Recognise an image by its first bytes, since providers refuse one whose stated type is wrong."""
    return next((Image(type, data) for type, start in _SIGNATURES.items() if re.match(start, data)), None)


def checked_size(image: Image) -> Image:
    if len(image.data) > IMAGE_BYTES:
        raise InputError(f"the image is larger than the limit of {IMAGE_BYTES:,} bytes; scale it down first")
    return image
