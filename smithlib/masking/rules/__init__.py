"""The rules by which secrets are recognised: by their own look, or by the place where they stand."""

import os
from collections.abc import Iterator

from xxhash import xxh3_128_intdigest

from ..patterns import Cues
from ..spans import Span, is_in_placeholder, line_start
from . import addresses, calls, commands, files, keyblocks, named, shapes
from .rule import Candidate

_RULES = [*named.RULES, *addresses.RULES, *calls.RULES, *commands.RULES, *files.RULES]
CUES = [*(rule.cue for rule in _RULES), shapes.CUE, keyblocks.CUE]
_cues = Cues(CUES)
_LONG = 256
# The hashes of texts that have cues but no secret. A transcript repeats its texts, and its entries repeat it.
_clean: set[int] = set()
_MOST_CLEAN = 2048
_SEED = int.from_bytes(os.urandom(8))
# Stands for the rest of a value that is still being written.
_CONTINUATION = b"Zq8x7K2m9Pv4Lw6Ty3Rb5Hn1@host.test'\""


def find(data: bytes, cues: Cues) -> list[Span]:
    """`cues` must include CUES. Callers that scan for more share one automaton, which is slow to warm up."""
    if (digest := xxh3_128_intdigest(data, _SEED)) in _clean:
        return []
    spans = [candidate.span for candidate in _candidates(data, cues) if candidate.is_secret]
    if not spans:
        if len(_clean) >= _MOST_CLEAN:
            _clean.clear()
        _clean.add(digest)
    return spans


def _candidates(data: bytes, cues: Cues) -> Iterator[Candidate]:
    shapes_from = rules_from = 0
    for at in cues.places(data):
        if at >= shapes_from and (span := shapes.confirm(data, at) or keyblocks.confirm(data, at)):
            yield Candidate(span, True)
            # A token glued to this one has lost its prefix to it, and must be found from there.
            shapes_from = max(at, span.end - 32)
        if at >= rules_from and not is_in_placeholder(data, at):
            for read in {_RULES[index].read for index in _cues.which(data, at) if index < len(_RULES)}:
                for candidate in read(data, at):
                    yield candidate
                    if candidate.span.end - candidate.span.start > _LONG:  # read it once, however many cues it holds
                        rules_from = max(rules_from, candidate.span.end)


def unfinished(data: bytes, cues: Cues) -> int:
    """Return where a secret may have begun that the rest of the last line could complete."""
    line = line_start(data, len(data))
    spans = (candidate.span for candidate in _candidates(data + _CONTINUATION, cues))
    starts = [span.start for span in spans if span.end >= len(data) > line]
    return min([*starts, line + shapes.unfinished(data[line:]), line + keyblocks.unfinished(data[line:])])
