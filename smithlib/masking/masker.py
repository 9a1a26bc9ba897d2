"""The one masker for everything written: text, bytes, JSON values, drafts, streams and imported source."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.model import Block, Draft, Image, Masked, Text, Thinking, ToolCall, ToolResult
from . import keyblocks
from .assignments import SEPARATOR
from .escapes import COLOUR, ESC
from .exact import environment_secrets, read_fingerprint
from .finder import Finder, Settings, shared_finder
from .patterns import regex
from .source import find_in_json
from .spans import SCRUBBED, Span, decode, encode, merge, placeholder, replace
from .stream import Stream
from .trees import gather, rebuild
from .vault import Vault

# A placeholder can change how its neighbours read, so masked text is looked at again.
_PASSES = 4


class Masker:
    """Replaces secrets with placeholders. Threads may share one. It reads `environ` once, when it is made."""

    def __init__(
        self,
        environ: Mapping[str, str] | None = None,
        *,
        literals: Iterable[str | bytes] = (),
        fingerprints: Iterable[Any] = (),
        vault: Vault | None = None,
        rules: bool = True,
    ) -> None:
        values = tuple(environment_secrets(os.environ if environ is None else environ))
        self._vault = vault
        self._configure(Settings(rules, values, tuple(literals)), fingerprints)

    def _configure(self, settings: Settings, fingerprints: Iterable[Any]) -> None:
        added = tuple(mark for value in fingerprints for mark in read_fingerprint(value))
        self._settings = settings._replace(fingerprints=settings.fingerprints + added)
        self._first_finder = shared_finder(self._settings)
        self._listed = shared_finder(self._settings._replace(rules=False, values=()))

    @property
    def _finder(self) -> Finder:
        """The finder to use now, which also knows the values that the vault has learned."""
        if self._vault is None or not self._vault.known:
            return self._first_finder
        return shared_finder(self._settings._replace(values=self._settings.values + self._vault.known))

    def with_fingerprints(self, fingerprints: Iterable[Any]) -> Masker:
        """Return a masker that also masks the strings that were scrubbed from a session."""
        masker = copy.copy(self)
        masker._configure(self._settings, fingerprints)
        return masker

    @classmethod
    def off(cls) -> Masker:
        """Masks nothing."""
        return cls.only(())

    @classmethod
    def only(cls, literals: Iterable[str | bytes], *, fingerprints: Iterable[Any] = ()) -> Masker:
        """Masks the listed strings, and nothing by shape or environment."""
        return cls({}, literals=literals, fingerprints=fingerprints, rules=False)

    def text(self, text: str) -> str:
        return self._string(text, "")

    def data(self, data: bytes) -> bytes:
        data = bytes(data)
        return self._rewrite(data, self._finder.find(data))

    def value(self, value: Any) -> Any:
        """Mask a JSON value and its keys. The value given is not changed."""
        strings: list[str] = []
        gather(value, strings)
        return self._value(value) if self._suspect(strings) else value

    def draft(self, draft: Draft) -> Masked:
        strings: list[str] = []
        for block in draft.blocks:
            if isinstance(block, (Text, Thinking)):
                strings.append(block.text)
            elif isinstance(block, ToolResult):
                strings += (block.id, block.text)
            elif isinstance(block, ToolCall):
                strings += (block.id, block.name)
                gather(block.arguments, strings)
            else:
                strings.append(block.media_type)
        if draft.meta:
            gather(draft.meta, strings)
        if not self._listed.active and not self._suspect(strings):
            return Masked(draft.kind, draft.blocks, draft.meta)
        return Masked(draft.kind, [self._block(block) for block in draft.blocks], self.value(draft.meta))

    def stream(self) -> Stream:
        return Stream(lambda: self._finder, self._rewrite)

    def source(self, data: bytes) -> bytes:
        """Mask whole lines of JSON, or a whole document, and change nothing but the secrets."""
        data = bytes(data)
        for _ in range(_PASSES):
            if not (spans := find_in_json(self._finder, data)):
                break
            # Never tagged: the bytes replaced are an escaped spelling, not a value to put back.
            data = replace(data, spans, lambda _, kind: placeholder(kind))
        return data

    def _suspect(self, strings: list[str]) -> bool:
        return self._finder.suspect(encode(SEPARATOR.join(strings))) >= 0

    def _block(self, block: Block) -> Block:
        if isinstance(block, Text):
            return Text(self.text(block.text))
        if isinstance(block, ToolResult):
            return ToolResult(self.text(block.id), self.text(block.text), block.error)
        if isinstance(block, ToolCall):
            return ToolCall(self.text(block.id), self.text(block.name), self.value(block.arguments))
        if isinstance(block, Thinking):
            text = self.text(block.text)
            intact = text == block.text and not self.holds_listed(encode(block.signature))
            return block if intact else Thinking(text)
        if self.holds_listed(bytes(block.data)):
            return Text(placeholder(SCRUBBED).decode())
        return Image(self.text(block.media_type), block.data)

    def holds_listed(self, data: bytes) -> bool:
        return bool(self._listed.find(data))

    def _value(self, value: Any) -> Any:
        return rebuild(value, self._string, self._lines if self._finder.rules else list)

    def _lines(self, lines: list[str]) -> list[str]:
        """Masks a key block that is spread over a list, as in a patch, line for line."""
        if not any("PRIVATE KEY" in line for line in lines):
            return lines
        # No encoded text holds this byte.
        joined = b"\xff".join(map(encode, lines))

        def label(secret: bytes, kind: str) -> bytes:
            return b"\xff".join(part and self._label(part, kind) for part in secret.split(b"\xff"))

        return [decode(line) for line in replace(joined, merge(keyblocks.find(joined)), label).split(b"\xff")]

    def _string(self, text: str, key: str) -> str:
        data = encode(text)
        spans = self._finder.find(data, encode(key))
        return decode(self._rewrite(data, spans)) if spans else text

    def _rewrite(self, data: bytes, spans: list[Span]) -> bytes:
        for _ in range(_PASSES):
            if not spans:
                break
            data = replace(data, spans, self._label)
            spans = self._finder.find(data)
        return data

    def _label(self, secret: bytes, kind: str) -> bytes:
        # Colours that began or ended inside the secret still apply to what follows it.
        colours = b""
        if ESC in secret and kind != SCRUBBED:
            colours, secret = b"".join(regex(COLOUR).findall(secret)), regex(COLOUR).sub(b"", secret)
        if self._vault is None or kind == SCRUBBED:
            return placeholder(kind) + colours
        return self._vault.issue(secret, kind) + colours
