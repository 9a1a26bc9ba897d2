"""What every writer is given, and the pieces that they all need."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...context.messages import Message
from ...core.model import Block, Image, Text
from ..base import HANDED_OVER
from ..records import Record

# Text in the user's role that no person typed. Codex takes any element named external_* for such text.
NOTE_TAG = "external_history"


@dataclass(frozen=True)
class Thread:
    """A session as its tool knows it, and the folder in which it is to go on."""

    id: str
    cwd: str
    created: int


@dataclass(frozen=True)
class Handover:
    """A new session for a tool. `origin` is the ref of the entry at which its messages end."""

    thread: Thread
    origin: str
    title: str
    messages: Sequence[Message]

    def lines(self, records: Iterable[Record]) -> Iterator[bytes]:
        """The records as JSON Lines, each marked so that an import knows it for a copy."""
        return (json_text({**record, HANDED_OVER: self.origin}) + b"\n" for record in records)


def json_text(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.encode("utf-8", "backslashreplace")


def note(text: str) -> Text:
    return Text(f"<{NOTE_TAG}>\n{text}\n</{NOTE_TAG}>")


def is_note(block: Block) -> bool:
    return isinstance(block, Text) and block.text.startswith(f"<{NOTE_TAG}>")


def runs(message: Message) -> Iterator[tuple[bool, list[Block]]]:
    """The runs of a user's message, each with whether the person typed it."""
    return ((is_typed, list(run)) for is_typed, run in groupby(message.blocks, lambda block: not is_note(block)))


def base64(image: Image) -> str:
    return b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64(image)}"
