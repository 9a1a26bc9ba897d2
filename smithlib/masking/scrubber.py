"""Removes scrubbed strings from what is already stored, both from its masked form and from what was sealed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..core.errors import InputError, MissingKeyError
from ..core.model import Draft, Image, Masked, Text
from .cipher import key_for
from .finder import Finder, Settings, shared_finder
from .fingerprints import ScrubList, parse_fingerprints
from .patches import draft_of, text_of, tree_of
from .rewriter import Rewriter
from .sealed import SealedBytes, open_difference, open_known, seal_difference, unsealing
from .spans import OPENING
from .spellings import spellings, telling_line
from .stream import Stream

Tree = list[Any]
_TELLING_OVERLAP = 4


class Scrubber:
    """Removes the listed `secrets`, and whatever has been scrubbed on this machine before, from one session."""

    def __init__(self, session: str, secrets: Sequence[str]) -> None:
        if isinstance(secrets, str):  # each of its letters would be masked, and in place for good
            raise InputError("give the strings to scrub as a list, not as one string")
        self.listed = tuple(dict.fromkeys(part for secret in secrets for part in (secret, telling_line(secret))))
        finder = shared_finder(Settings(False, (), self.listed, ScrubList().current()))
        self._session = session
        self._forms = [form for secret in self.listed for form in spellings(secret)]
        self._rewriter = Rewriter(lambda: finder)
        self._masked_output = Stream(lambda: finder, self._rewriter.data)
        self._original_output = Stream(lambda: finder, self._rewriter.data)
        self.active = finder.active
        self.text = self._rewriter.text
        self.value = self._rewriter.value
        self.holds_listed = finder.holds_listed

    def passes_over(self, stored: Masked) -> bool:
        """Whether an entry certainly holds nothing to scrub, as most do."""
        is_opaque = stored.sealed or stored.kind == "output" or any(isinstance(each, Image) for each in stored.blocks)
        return not (is_opaque or self._rewriter.finder().is_suspect(text_of(tree_of(stored))))

    def draft(self, stored: Masked, goes_on: bool) -> Masked:
        """Scrub an entry's content. `goes_on` says that the next one continues its last line."""

        def scrub(original: Tree) -> Tree:
            return tree_of(self._scrubbed(draft_of(original, stored), self._original_output, goes_on))

        masked, sealed = self._scrubbed(stored, self._masked_output, goes_on), b""
        if stored.sealed or stored.kind == "output":
            tree, sealed = self._reseal(tree_of(stored), stored.sealed, tree_of(masked), scrub, Rewriter.value)
            masked = draft_of(tree, masked)
        return Masked(masked.kind, masked.blocks, masked.meta, sealed)

    def _scrubbed(self, draft: Draft, output: Stream, goes_on: bool) -> Draft:
        blocks = list(draft.blocks)
        for index, block in enumerate(blocks if draft.kind == "output" else ()):
            if isinstance(block, Text):
                # A string may lie across two entries, so its possible start moves on to the second.
                data = output.feed(block.text.encode("utf-8", "surrogateescape"))
                data += output.idle() if goes_on and index == len(blocks) - 1 else output.finish()
                blocks[index] = Text(data.decode("utf-8", "surrogateescape"))
        return self._rewriter.draft(Draft(draft.kind, blocks, draft.meta))

    def source(self, data: bytes, sealed: bytes) -> SealedBytes:
        def scrub(original: Tree) -> Tree:
            return [self._rewriter.source(original[0])]

        tree = scrub([data])
        if sealed:
            tree, sealed = self._reseal([data], sealed, tree, scrub, Rewriter.source)
        return SealedBytes(tree[0], sealed)

    def _reseal(
        self, old: Tree, sealed: bytes, new: Tree, scrub: Callable[[Tree], Tree], mask: Callable[[Rewriter, Any], Any]
    ) -> tuple[Tree, bytes]:
        """Finish `new`, which is `old` once scrubbed, and return it with what to seal beside it."""
        if not self._opens(sealed):
            return new, sealed if new == old else b""
        opened = open_difference(old, sealed)
        original = scrub(opened.original)
        if original != opened.original and (rests := tuple(self._rests(opened.values))):
            finder = Finder(Settings(False, (), rests))
            new = [mask(Rewriter(lambda: finder), part) for part in new]
        known = [each for each in opened.known if not self.holds_listed(each.secret)]
        return new, seal_difference(new, original, known)

    def _rests(self, masked_values: Iterable[Any]) -> Iterator[bytes]:
        """Yield what stands in clear of a listed string that was masked in part, with the edge of its placeholder."""
        for value in {value.strip(b'"') for value in masked_values if isinstance(value, bytes)}:
            head, tail = value[:_TELLING_OVERLAP], value[-_TELLING_OVERLAP:]
            for form in self._forms if len(value) >= _TELLING_OVERLAP else ():
                if (start := form.find(head)) > 0 and value.startswith(form[start : start + len(value)]):
                    yield form[:start] + OPENING
                end = form.rfind(tail) + len(tail)
                if len(tail) <= end < len(form) and value.endswith(form[:end][-len(value) :]):
                    yield b"]" + form[end:]

    def _opens(self, sealed: bytes) -> bool:
        """Whether the key is at hand. Only a copy that was not asked to scrub anything may go on without it."""
        with unsealing(self._session, "they cannot be scrubbed without it"):
            try:
                return not sealed or bool(key_for(sealed))
            except MissingKeyError:
                if self.listed:
                    raise
                return False

    def keeps_known(self, sealed_known: bytes) -> bool:
        """Whether one of the secrets that a session remembers may stay."""
        return not (self.active and self._opens(sealed_known) and self.holds_listed(open_known(sealed_known).secret))

    def keeps_fingerprint(self, value: Any) -> bool:
        """Whether a fingerprint in a session's attributes may stay. One of a listed string would help to guess it."""
        return not any(each.matches(form) for each in parse_fingerprints([value]) for form in self._forms)
