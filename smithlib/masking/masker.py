"""The one masker for everything written: text, bytes, JSON values, drafts, streams and imported source."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from typing import Any, Protocol

from ..core.errors import SmithError
from ..core.model import Draft, Image, Masked, Text, Thinking, ToolCall, ToolResult
from .cipher import is_sealing_on
from .environment import environment_secrets
from .finder import Finder, Settings, shared_finder
from .fingerprints import SCRUBBED_ATTRIBUTE, ScrubList, parse_fingerprints
from .keyfile import key_path, read_keys
from .patches import draft_of, tree_of
from .rewriter import Rewriter
from .sealed import SealedBytes, open_known, seal_difference
from .spans import Span
from .stream import Stream
from .trees import joined
from .vault import MOST_KNOWN, Known, Vault


class StoredSession(Protocol):
    @property
    def attributes(self) -> dict[str, Any]: ...

    def sealed(self) -> Iterable[bytes]: ...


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
        self._base = shared_finder(Settings(rules, values, tuple(literals), parse_fingerprints(fingerprints)))
        self._latest = self._base
        self._scrubs = ScrubList() if rules else None
        self._vault = vault
        self._seals = False

    @classmethod
    def off(cls) -> Masker:
        """Return a masker that masks nothing."""
        return cls.only(())

    @classmethod
    def only(cls, literals: Iterable[str | bytes], *, fingerprints: Iterable[Any] = ()) -> Masker:
        """Return a masker for the listed strings, which masks nothing by shape or environment."""
        return cls({}, literals=literals, fingerprints=fingerprints, rules=False)

    def for_session(self, stored: StoredSession | None = None) -> Masker:
        """Return the masker for one session, which seals what it masks, remembers secrets and honours every scrub.

        Given what is `stored` of the session, it takes up the secrets that earlier writers knew.
        """
        masker = self.with_fingerprints(stored.attributes.get(SCRUBBED_ATTRIBUTE, ()) if stored else ())
        masker._scrubs = self._scrubs or ScrubList()
        masker._seals = is_sealing_on()
        if self._base.rules and not (self._vault and self._vault.tagged):
            masker._vault = Vault(tagged=False)
        if stored and masker._vault:
            for sealed in reversed([*islice(stored.sealed(), MOST_KNOWN)]):
                with suppress(SmithError):  # appending needs no key
                    masker._vault.recall(open_known(sealed))
        return masker

    def with_fingerprints(self, fingerprints: Iterable[Any]) -> Masker:
        """Return a masker that also masks the strings that these fingerprints recognise."""
        masker = copy.copy(self)
        masker._latest = masker._base = self._base.with_fingerprints(parse_fingerprints(fingerprints))
        return masker

    def finder(self) -> Finder:
        """Return the finder to use now, which knows of the latest scrubs and of what the vault has learned."""
        scrubs = self._scrubs.current() if self._scrubs else ()
        known = self._vault.known if self._vault else ()
        finder = self._latest
        if finder.scrubs is not scrubs or finder.known is not known:
            finder = self._latest = self._base.extended(scrubs, known)
        return finder

    def _rewriter(self) -> Rewriter:
        return Rewriter(self.finder, self._vault)

    def text(self, text: str) -> str:
        return self._rewriter().text(text)

    def data(self, data: bytes) -> bytes:
        return self._rewriter().data(bytes(data))

    def value(self, value: Any) -> Any:
        """Mask a JSON value and its keys. The value given is not changed."""
        return self._rewriter().value(value) if self.finder().is_suspect(joined([value])) else value

    def source(self, data: bytes) -> bytes:
        """Mask whole lines of JSON, or a whole document, and change nothing but the secrets."""
        return self._rewriter().source(bytes(data))

    def sealed_source(self, data: bytes) -> SealedBytes:
        """Mask as `source` does, and seal what `reveal_bytes` needs to undo it."""
        rewriter, data = self._rewriter(), bytes(data)
        masked = rewriter.source(data)
        if masked is data or not self._seals:
            return SealedBytes(masked, b"")
        original = Rewriter(self.finder().listed_only).source(data)
        return SealedBytes(masked, seal_difference([masked], [original], self._unlisted(rewriter.known)))

    def draft(self, draft: Draft, original: Draft | None = None) -> Masked:
        """Mask every block and the meta. `original`, of the same shape, is what to reveal in place of `draft`."""
        finder, text = self.finder(), joined(_maskable(draft))
        tags = self._vault.secrets_in(text) if self._vault and self._vault.tagged else {}
        if not (original or tags or finder.is_suspect(text) or (finder.has_listed and _has_opaque_parts(draft))):
            return Masked(draft.kind, draft.blocks, draft.meta)
        rewriter = self._rewriter()
        rewriter.known.update(map(Known._make, tags.items()))
        return self._sealed(rewriter.draft(draft), original or draft, rewriter.known)

    def stream(self) -> Stream:
        return Stream(self.finder, lambda data, spans: self._rewriter().data(data, spans))

    def output(self) -> Output:
        return Output(self)

    def holds_listed(self, data: bytes) -> bool:
        return self.finder().holds_listed(data)

    @staticmethod
    def keyed(data: bytes) -> bytes | None:
        """Return a hash against which nobody without the key can test guesses, or None while there is no key."""
        keys = read_keys(key_path())
        return blake2b(data, key=keys[0], person=b"smith digest", digest_size=16).digest() if keys else None

    def _sealed(self, masked: Draft, original: Draft, known: Iterable[Known]) -> Masked:
        if self._vault and self._vault.tagged:
            meta, *blocks = tree_of(original)
            revealed = [self._vault.reveal(meta), *([*map(self._vault.reveal, fields)] for fields in blocks)]
            original = draft_of(revealed, original)
        if not self._seals or tree_of(masked) == tree_of(original):
            return Masked(masked.kind, masked.blocks, masked.meta)
        if self.finder().has_listed:
            original = Rewriter(self.finder().listed_only).draft(original)
        sealed = seal_difference(tree_of(masked), tree_of(original), self._unlisted(known))
        return Masked(masked.kind, masked.blocks, masked.meta, sealed)

    def _unlisted(self, known: Iterable[Known]) -> list[Known]:
        return [each for each in known if not self.holds_listed(each.secret)]


class Output:
    """Makes drafts of one producer's bytes. A secret is masked and sealed even if it arrives in pieces."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._stream = Stream(masker.finder, self._rewrite)
        self._original = b""
        self._rewriter = masker._rewriter()

    def _rewrite(self, data: bytes, spans: list[Span]) -> bytes:
        self._original += data
        return self._rewriter.data(data, spans)

    def draft(self, data: bytes, *, quiet: bool = False, last: bool = False) -> Masked | None:
        """Return the whole lines so far. The rest comes too if the producer is `quiet`, or this is the `last`."""
        stream = self._stream
        masked = stream.feed(data) + (stream.finish() if last else stream.idle() if quiet else b"")
        original, self._original = self._original, b""
        if masked == original:
            return Masked("output", _output_blocks(masked)) if masked else None
        known, self._rewriter.known = self._rewriter.known, set()
        drafts = Draft("output", _output_blocks(masked)), Draft("output", _output_blocks(original))
        return self._masker._sealed(*drafts, known)


def _output_blocks(data: bytes) -> tuple[Text]:
    return (Text(data.decode("utf-8", "surrogateescape")),)


def _maskable(draft: Draft) -> list[Any]:
    values: list[Any] = []
    for block in draft.blocks:
        if isinstance(block, (Text, Thinking)):
            values.append(block.text)
        elif isinstance(block, ToolResult):
            values += (block.id, block.text)
        elif isinstance(block, ToolCall):
            values += (block.id, block.name, block.arguments)
        else:
            values.append(block.media_type)
    values.append(draft.meta)
    return values


def _has_opaque_parts(draft: Draft) -> bool:
    """Whether it may have an image or a signature, in which only listed strings are looked for."""
    return any(isinstance(block, (Image, Thinking)) for block in draft.blocks)
