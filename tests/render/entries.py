"""Entries that are not stored, for the tests of what renders them."""

import re

from hypothesis import strategies as st

from smithlib.core.model import Entry

FRAGMENTS = [
    *("\n", "\n", "\n\n", "\r", "\r\n", " ", "   ", "    ", "\t", "\\", "`", "``", "```", "````", "~~~", "`" * 300),
    *("<img src=//x/y>", "<script>", "<!--", "-->", "</details>", "</summary>", "</blockquote>", "</code>", "<?"),
    *("!", "[", "]", "(", ")", "![a](//x/y)", "![a]", "[a]: //x/y", ":", "|", "a|b\n-|-\n", '"', "&", "a"),
    *("> ", "- ", "1. ", "### ", "===", "\x1b[31m", "\x1b]0;", "\u2028", "\x0b", "\x85", "\xa0", "\0"),
    *("&#27;[2J", "&#x202e;", "[a](javascript:b)", "</pre>", "</title>", "```html\n", "界", "\udcff"),
]
# Markdown in which a renderer may leave "word" out.
EASILY_LOST = [
    *("<div>\nword\n</div>", "a <word> b", "[word]: //x", "![word](//x)", "<!-- word -->", "|a|\n|-|\n|b|word|"),
    *("> " * 19 + "word", "- " * 40 + "word", "|a" * 40 + "|\n" + "|-" * 40 + "|\n" + "|word" * 40 + "|"),
]
hostile = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


class Given(Entry):
    """An entry whose text streams in pieces of `piece` characters."""

    def __init__(self, kind, *blocks, size=0, piece=7):
        self.session, self.number, self.parent, self.time_ms, self.kind, self.size = "s", 1, None, 0, kind, size
        self.content, self.piece = blocks, piece

    @property
    def meta(self):
        return {}

    def stream(self):
        for block in self.content:
            yield block, re.findall(f"(?s).{{1,{self.piece}}}", getattr(block, "text", ""))


def texts(entry):
    return ["".join(pieces) for _, pieces in entry.stream()]


def rendered(renderer, *entries):
    return b"".join(piece for entry in entries for piece in renderer.render(entry)).decode()
