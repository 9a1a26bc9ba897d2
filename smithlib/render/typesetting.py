"""A block's text set in rows for a terminal, by its appearance, and folded if that is asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from ..core.model import Entry
from .appearance import Appearance
from .columns import width_of
from .diffs import HUNK_BREAK
from .safe import harmless
from .styled import (
    BOLD,
    CYAN,
    FAINT,
    GREEN,
    MAGENTA,
    PLAIN,
    RED,
    Marker,
    Row,
    Spans,
    clipped,
    marked,
    text_of,
    wrapped,
)
from .text import KIND_COLOURS, local_time

SPACE, TITLE = -2, -1  # the `at` of the rows above a block's text
LONGEST_PROSE = 64 * 1024  # characters; longer Markdown is shown as it was written
_NARROWEST_PROSE = 30
_LONGEST_FOLD = 8192  # characters

_DIFF_TAB = 4
_DIFF_STYLES = {"+": GREEN, "-": RED, " ": FAINT, HUNK_BREAK: FAINT}
# Text without these is the same as Markdown, so rich need not be loaded for it.
_MARKUP = re.compile(r"[*`\[|]|(?<!\w)_|~~|^\s*(?:[-+#>]|\d+[.)]\s)", re.MULTILINE)
# The lines with which Codex starts every command's output, and which would fill its fold.
_PREAMBLE = re.compile(
    r"(?:(?:Command|Chunk ID|Wall time|Original token count|Total output lines|Exit code): .*\n|Process .*\n)+"
    r"Output:\n(?:Total output lines: .*\n)?"
)
_FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) (?!0$).*\n", re.MULTILINE)


@dataclass
class Typesetter:
    width: int
    marker: Marker | None = None

    def heading(self, entry: Entry, name: str) -> Spans:
        """A rule across the screen with the entry's kind, time and `name`."""
        time = f" {local_time(entry.time_ms)}  "
        rule = " " + "─" * (self.width - len(entry.kind) - len(time) - width_of(name) - 1)
        kind = f"{BOLD};{KIND_COLOURS.get(entry.kind, '39')}", entry.kind
        return clipped((kind, (FAINT, rule + time), (MAGENTA, name)), self.width)

    def top(self, look: Appearance) -> list[Row]:
        """The rows above a block's text."""
        rows = [Row((), SPACE)] if look.is_spaced else []
        if look.title:
            title = clipped(look.title, self.width - width_of(text_of(look.tally)))
            marks = self.marker(text_of(title)) if self.marker else []
            rows.append(Row((*marked(title, marks), *look.tally), TITLE, bool(marks)))
        return rows

    def unfolded(self, look: Appearance, text: str, is_start: bool = True) -> Iterator[Row]:
        """The rows of a block's text, or of a later page of it."""
        hanging = (PLAIN, "  " * (look.syntax == "diff"))  # so that the rest of a long line does not pass for a new one
        width = self.width - width_of(look.margin[1] + hanging[1])
        margin, line = (is_start and look.bullet) or look.margin, -1
        for row in wrapped(self._lines(look, harmless(text), width), width, self.marker):
            yield row._replace(spans=(margin, hanging, *row.spans) if row.line == line else (margin, *row.spans))
            margin, line = look.margin, row.line

    def folded(self, look: Appearance, text: str, size: int | None = None, hint: str = "") -> list[Row]:
        """The first rows and a note of what is missing. `size` is in bytes, if `text` is only the start."""
        if (limit := look.folded_rows) is None:
            return []
        text = _without_preamble(text).strip("\n") if look.syntax == "result" else text
        lines = text.rstrip("\n").count("\n") + 1
        all_rows = self.unfolded(look, text[:_LONGEST_FOLD])
        if look.syntax == "result" and lines > limit + 1:
            all_rows = (self._clipped_line([*rows]) for _, rows in groupby(all_rows, lambda row: row.line))
        rows = [*islice(all_rows, limit + 2)]
        if len(rows) <= limit + 1 and len(text) <= _LONGEST_FOLD and size is None:
            return rows
        count = max(lines - (rows[limit].line if len(rows) > limit else len(rows)), 1)
        missing = f"{count:,} {'more ' * bool(limit)}line{'s' * (count > 1)}"
        note = (CYAN, f"▸ {missing if size is None else f'{size:,} bytes in all'}"), (FAINT, hint)
        at = rows[limit].at if len(rows) > limit else _LONGEST_FOLD
        return [*rows[:limit], Row(clipped((look.margin, *note), self.width), at)]

    def _clipped_line(self, rows: list[Row]) -> Row:
        """One row for a line that takes several."""
        spans = (*rows[0].spans, *(span for row in rows[1:2] for span in row.spans[1:]))
        return rows[0]._replace(spans=clipped(spans, self.width))

    def _lines(self, look: Appearance, text: str, width: int) -> Iterable[Spans]:
        if (
            look.syntax == "markdown"
            and len(text) <= LONGEST_PROSE
            and width >= _NARROWEST_PROSE
            and _MARKUP.search(text)
        ):
            from .prose import prose_lines

            if drawn := prose_lines(text, width):
                return drawn
        lines = text.removesuffix("\n").split("\n") if text else ()
        if look.syntax == "diff":
            return (((_DIFF_STYLES.get(line[:1], BOLD), line[:1] + line[1:].expandtabs(_DIFF_TAB)),) for line in lines)
        return (((look.style or PLAIN, line),) for line in lines)


def _without_preamble(text: str) -> str:
    if not (preamble := _PREAMBLE.match(text)):
        return text
    return "".join(_FAILURE.findall(preamble[0])) + text[preamble.end() :]
