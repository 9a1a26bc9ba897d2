"""Puts placeholders where a finder says that the secrets are: in bytes, JSON values, drafts and JSON text."""

from collections.abc import Callable
from typing import Any

from ..core.model import Block, Draft, Image, Text, Thinking, ToolCall, ToolResult
from .escapes import COLOUR, ESC, unescaped
from .fields import LONGEST_NAME, FieldNames
from .finder import Finder
from .patterns import regex
from .rules import keyblocks
from .source import lines_with_secrets
from .spans import NUMBER, SCRUBBED, Span, decode, encode, merge, placeholder, replace
from .trees import Rebuilder
from .vault import Known, Vault

# A placeholder can change how its neighbours read, so masked text is looked at again.
_PASSES = 4


class Rewriter:
    """Does one job of masking, and notes in `known` the secrets that the session must remember.

    It asks for the `finder` at each step, since what the vault has just learned changes it.
    """

    def __init__(self, finder: Callable[[], Finder], vault: Vault | None = None) -> None:
        self.finder = finder
        self._vault = vault
        self.known: set[Known] = set()

    def data(self, data: bytes, spans: list[Span] | None = None) -> bytes:
        """Mask bytes. A caller that has found their `spans` already may pass them."""
        spans = self.finder().find(data) if spans is None else spans
        for _ in range(_PASSES):
            if not spans:
                break
            data = replace(data, spans, self.label)
            spans = self.finder().find(data)
        return data

    def text(self, text: str, name: bytes = b"") -> str:
        """Mask a string. `name` is what it goes by in a JSON value."""
        data = encode(text)
        spans = self.finder().find(data, name)
        return decode(self.data(data, spans)) if spans else text

    def value(self, value: Any) -> Any:
        return _ValueRewriter(self).copy(value)

    def draft(self, draft: Draft) -> Draft:
        finder = self.finder()
        masked = Draft(draft.kind, [self._block(block) for block in draft.blocks], self.value(draft.meta))
        if self.finder() is finder:
            return masked
        # A secret that was learned on the way may stand bare in an earlier part.
        return Draft(draft.kind, [self._block(block) for block in masked.blocks], self.value(masked.meta))

    def source(self, data: bytes) -> bytes:
        finder = self.finder()
        data = self._json(finder, data, _PASSES)
        # A secret that was learned on the way may stand bare in any line.
        return data if self.finder() is finder else self._json(self.finder().known_only(), data, 1)

    def _json(self, finder: Finder, data: bytes, passes: int) -> bytes:
        pieces, done = [], 0
        for start, stop, spans in lines_with_secrets(finder, data) if passes else ():
            if spans:
                masked = replace(data[start:stop], spans, self._label_in_json)
                pieces += [data[done:start], self._json(finder, masked, passes - 1)]
                done = stop
        return b"".join([*pieces, data[done:]]) if pieces else data

    def _block(self, block: Block) -> Block:
        if isinstance(block, Text):
            return Text(self.text(block.text))
        if isinstance(block, ToolResult):
            return ToolResult(self.text(block.id), self.text(block.text), block.error)
        if isinstance(block, ToolCall):
            return ToolCall(self.text(block.id), self.text(block.name), self.value(block.arguments))
        if isinstance(block, Thinking):
            text = self.text(block.text)
            intact = text == block.text and not self.finder().holds_listed(encode(block.signature))
            return block if intact else Thinking(text)
        if self.finder().holds_listed(bytes(block.data)):
            return Text(placeholder(SCRUBBED).decode())
        return Image(self.text(block.media_type), block.data)

    def label(self, secret: bytes, kind: str) -> bytes:
        # Colours that began or ended inside the secret still apply to what follows it.
        colours = b""
        if ESC in secret and kind != SCRUBBED:
            colours, secret = b"".join(regex(COLOUR).findall(secret)), regex(COLOUR).sub(b"", secret)
        if self._vault is None or kind == SCRUBBED:
            return placeholder(kind) + colours
        label = self._vault.issue(secret, kind)
        if self._vault.tagged or self._vault.learn(secret, kind):
            self.known.add(Known(label, secret))
        return label + colours

    def _label_in_json(self, escaped: bytes, kind: str) -> bytes:
        """Return an untagged placeholder, since the bytes replaced are a spelling and not a value to put back."""
        if self._vault and self._vault.learn(secret := unescaped(escaped).data, kind):
            self.known.add(Known(placeholder(kind), secret))
        return b'"%s"' % placeholder(kind) if kind == NUMBER else placeholder(kind)


class _ValueRewriter(Rebuilder):
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._names = FieldNames()

    def key(self, name: str) -> str:
        self._names.key(_name(name))
        return self._rewriter.text(name)

    def string(self, text: str, key: str | None) -> str:
        return self._rewriter.text(text, self._names.of(_name(text), None if key is None else _name(key)))

    def number(self, number: int, key: str | None) -> int | str:
        is_secret = self._rewriter.finder().find(b"%d" % number, _name(key or ""))
        return placeholder(NUMBER).decode() if is_secret else number

    def lines(self, lines: list[str]) -> list[str]:
        """Mask a key block that is spread over a list, as in a patch, line for line."""
        if not (self._rewriter.finder().rules and any("PRIVATE KEY" in line for line in lines)):
            return lines
        joined = b"\xff".join(map(encode, lines))  # no encoded text holds this byte

        def label(secret: bytes, kind: str) -> bytes:
            return b"\xff".join(part and self._rewriter.label(part, kind) for part in secret.split(b"\xff"))

        return [decode(line) for line in replace(joined, merge(keyblocks.find(joined)), label).split(b"\xff")]


def _name(text: str) -> bytes:
    return encode(text) if len(text) <= LONGEST_NAME else b""
