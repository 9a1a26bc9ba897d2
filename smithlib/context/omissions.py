"""What is left out of a request that the provider has rejected, in the order in which it is given up.

Only the provider knows whether a signature holds or an image decodes. The images of the prompt that is being
answered are never left out, since an answer without them would mislead.
"""

from __future__ import annotations

from ..core.model import Block, Image, Text, Thinking

THINKING, EARLIER_IMAGES, TOOL_IMAGES = OMISSIONS = "thinking", "earlier images", "images that tools read"


def without(omission: str, block: Block, position: int) -> Block | None:
    """Give what stands for a block under an omission. Its `position` is negative before the prompt and 0 in it."""
    if isinstance(block, Thinking):
        return None
    is_given_up = (omission != THINKING and position < 0) or (omission == TOOL_IMAGES and position > 0)
    if isinstance(block, Image) and is_given_up:
        return Text("[an image that the model could not take]")
    return block
