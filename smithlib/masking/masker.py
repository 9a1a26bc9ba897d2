"""The one masker for everything written: text, bytes, JSON values, drafts, streams and imported source."""

from __future__ import annotations

import os

from smithlib.core.model import Block, Draft, Image, Masked, Text, Thinking, ToolCall, ToolResult
from smithlib.masking import keyblocks
from smithlib.masking.assignments import SEPARATOR
from smithlib.masking.exact import environment_secrets, read_fingerprint
from smithlib.masking.finder import Finder, shared_finder
from smithlib.masking.patterns import regex
from smithlib.masking.source import find_in_json
from smithlib.masking.spans import SCRUBBED, Span, decode, encode, merge, placeholder, replace
from smithlib.masking.stream import Stream
from smithlib.masking.trees import gather, rebuild
from smithlib.masking.views import COLOUR, ESC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from smithlib.masking.vault import Vault

# A placeholder can change how its neighbours read, so masked text is looked at again.
_PASSES = 4


class Masker:
    """Holds no changing state of its own, so threads may share it. `environ` is read once, here."""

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
        listed = tuple(literals)
        marks = tuple(mark for value in fingerprints for mark in read_fingerprint(value))
        self._vault = vault
        self._configure(rules, values, listed, marks)

    def _configure(self, rules: bool, values: Any, listed: Any, marks: Any) -> None:
        self._settings = rules, values, listed, marks
        self._first_finder = shared_finder(rules, values, listed, marks)
        self._listed = shared_finder(False, (), listed, marks) if listed or marks else None

    @property
    def _finder(self) -> Finder:
        """What the vault has come to know is from then on masked wherever it appears."""
        if self._vault is None or not self._vault.known:
            return self._first_finder
        rules, values, listed, marks = self._settings
        return shared_finder(rules, values + self._vault.known, listed, marks)

    def with_fingerprints(self, fingerprints: Iterable[Any]) -> Masker:
        """A masker that also masks the strings that were scrubbed from a session."""
        rules, values, listed, marks = self._settings
        masker = Masker({}, vault=self._vault, rules=False)
        added = tuple(mark for value in fingerprints for mark in read_fingerprint(value))
        masker._configure(rules, values, listed, marks + added)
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
        """A JSON value, keys included. It is never changed in place."""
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
        if self._listed is None and not self._suspect(strings):
            return Masked(draft.kind, draft.blocks, draft.meta)
        return Masked(draft.kind, [self._block(block) for block in draft.blocks], self.value(draft.meta))

    def stream(self) -> Stream:
        return Stream(lambda: self._finder, self._rewrite)

    def source(self, data: bytes) -> bytes:
        """Whole lines of JSON, or a whole document, with nothing changed but the secrets."""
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
        return self._listed is not None and bool(self._listed.find(data))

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
