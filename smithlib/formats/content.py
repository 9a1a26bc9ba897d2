"""The blocks, meta and entries that every format builds in the same way."""

import binascii
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from xxhash import xxh3_64_hexdigest

from ..core.model import USAGE_COUNTS, Block, Image, Text, ToolResult
from .records import Record
from .steps import Add, label, stem

_TEXT_FIELDS = ("text", "content", "message", "summary", "prompt", "output", "note", "title", "description")
_SECRET_FIELD = re.compile(r"passw|passphrase|secret|token$|key$|authorization|credential|cookie", re.IGNORECASE)
_BASE64 = re.compile(r"(?:data:[\w/+.-]+;base64,)?[\w+/=-]{200,}")
_UNIQUE = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}")
_TWO_WORDS = re.compile(r"\S\s+\S|[^\x00-\x7f]")  # some scripts have no spaces


@dataclass(slots=True)
class Prompt:
    """A message in the user's role, split into what the tool `added` and what the person `typed`."""

    added: list[Block] = field(default_factory=list)
    typed: list[Block] = field(default_factory=list)

    @classmethod
    def around(cls, typed: str, sent: str, attached: list[Block]) -> "Prompt":
        """Where a tool records both what was typed and the text that it made of that."""
        rest = sent.replace(typed, "", 1).strip()
        return cls([Text(rest)] if rest else [], [Text(typed), *attached] if typed else attached)

    @classmethod
    def without(cls, spans: re.Pattern[str], blocks: Iterable[Block]) -> "Prompt":
        """Where all is the person's but for the elements that `spans` finds."""
        prompt = cls()
        for block in blocks:
            if isinstance(block, Text):
                prompt.take(block.text, spans)
            else:
                prompt.typed.append(block)
        return prompt

    def take(self, text: str, spans: re.Pattern[str]) -> None:
        """Text that is the person's, but for each element whose opening tag `spans` finds, with its name as a group."""
        rest, done = [], 0
        while (start := spans.search(text, done)) and (end := text.find(f"</{start[1]}>", start.end())) >= 0:
            rest.append(text[done : start.start()])
            done = end + len(f"</{start[1]}>")
            self.added.append(Text(text[start.start() : done]))
        if done:
            text = "".join([*rest, text[done:]]).strip()
        if text or not done:
            self.typed.append(Text(text))

    def entries(self, key: str) -> list[Add]:
        if not self.typed:
            return [injected(key, self.added)] if self.added else []
        return [*([injected(key + "/injected", self.added)] if self.added else []), Add(key, "user", self.typed)]


def field_at(value: Any, *names: str) -> Any:
    """A field within fields, or None if any of them is absent."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def counts(values: Record, *names: str) -> list[int]:
    amounts = map(values.get, names)
    return [int(amount) if isinstance(amount, int | float) and 0 < amount < 2**63 else 0 for amount in amounts]


def with_reasoning(output: int, reasoning: int, rest_of_total: int) -> int:
    """Some providers count reasoning within the output, and some beside it. What the total leaves for both tells."""
    return output if rest_of_total == output else output + reasoning


def reply_meta(model: object, amounts: Iterable[int] = ()) -> dict[str, Any]:
    """`amounts` are in the order of USAGE_COUNTS."""
    meta: dict[str, Any] = {"model": name} if (name := label(model)) else {}
    if usage := {name: amount for name, amount in zip(USAGE_COUNTS, amounts, strict=False) if amount > 0}:
        meta["usage"] = usage
    return meta


def spent(key: str, model: object, amounts: Iterable[int]) -> list[Add]:
    """An empty entry for the tokens of a request that has no reply in the conversation."""
    meta = reply_meta(model, amounts)
    return [Add(key, "event", [], {**meta, "type": "usage"})] if "usage" in meta else []


def blocks_of(content: Any, block: Callable[[Record], Block | None]) -> list[Block]:
    """Content that is a string or a list of parts."""
    return [Text(content)] if isinstance(content, str) else [made for part in content if (made := block(part))]


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join([block.text for block in blocks if isinstance(block, Text)])


def attached_to(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Text)]


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def decoded(text: str) -> Any:
    """The value that a text holds as JSON, or None."""
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return None


def digest(text: str) -> str:
    """Tells a session's texts apart. It is stored, so it has too few bits to confirm a guess at a secret in one."""
    return f"{len(text)}.{xxh3_64_hexdigest(text.encode('utf-8', 'surrogatepass'))[:3]}"


def name_of(path: str, first: Record) -> str:
    """The id of a session whose records have none: its file's name, and its opening too if that name is not unique."""
    name = stem(path)
    return name if _UNIQUE.search(name) else f"{name}-{digest(ascii(first)).replace('.', '-')}"


def remember(recent: dict[Any, Any], key: object, value: object, most: int = 10) -> None:
    """Add to a map in a format's state, which forgets its oldest key."""
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]


def image(media_type: object, base64: str) -> Block:
    """An image, or any other attachment that is not text, such as a PDF."""
    try:
        return Image(label(media_type) or "image/png", binascii.a2b_base64(base64, strict_mode=True))
    except ValueError:
        return Text("[an image that is not valid base64]")


def data_url(url: object) -> Block | None:
    head, marker, data = str(url).partition(";base64,")
    return image(head.removeprefix("data:"), data) if marker else None


def injected(key: str, blocks: list[Block], harness: bool = False) -> Add:
    """What the tool told the model. If that only describes the tool itself, it is the `harness`."""
    return Add(key, "system", blocks, {"injected": True, "harness": True} if harness else {"injected": True})


def event(key: str, sort: object, text: str = "") -> Add:
    name = label(sort) or "unknown"
    return Add(key, "event", [Text(text or name)], {"type": name})


def said(key: str, words: Iterable[object]) -> list[Add]:
    """What the person typed into a tool's result: answers to its questions, or the reason for refusing it."""
    blocks: list[Block] = [Text(text.strip()) for text in words if isinstance(text, str) and text.strip()]
    return [Add(key + "/said", "user", blocks, mid_turn=True)] if blocks else []


def shell_command(key: str, command: str, output: str) -> list[Add]:
    """One that the person ran."""
    return [Add(key + "/command", "user", [Text("!" + command)]), Add(key, "output", [Text(output)])]


def tool_result(id: str, content: list[Block], error: object) -> list[Block]:
    return [ToolResult(id, text_of(content), bool(error)), *[block for block in content if isinstance(block, Image)]]


def as_text(value: object) -> str:
    """A JSON value as lines of names and values. Its strings are not escaped, so search and masking see them."""
    return "\n".join([f"{name}: {leaf}" if name else str(leaf) for name, leaf in _leaves(value)])


def prose(value: object) -> str:
    """What a person could read in a value of no known shape, without its names, ids and encoded data."""
    texts: dict[str, None] = {}  # each once, in order
    for name, leaf in _leaves(value):
        if not isinstance(leaf, str) or _SECRET_FIELD.search(name) or _BASE64.fullmatch(leaf):
            continue
        if leaf.startswith(('{"', "[{")) and (inner := decoded(leaf)):
            texts[prose(inner)] = None
        elif name in _TEXT_FIELDS or _TWO_WORDS.search(leaf):
            texts[leaf] = None
    return "\n".join(filter(None, texts))


def _leaves(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _leaves(inner, inner_name)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    elif value is not None:
        yield name, value


def unknown_block(part: object) -> Text | None:
    return Text(text) if (text := prose(part)) else None


def unknown(key: str, sort: object, record: Record) -> list[Add]:
    """A record of a type that this release does not know. Without prose it is bookkeeping."""
    return [event(key, sort, text)] if (text := prose(record)) else []
