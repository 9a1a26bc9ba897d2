"""Entries as Markdown for a pull request: prose quoted, the rest folded, and nothing recorded able to get out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ..core.model import Block, Entry, Image, Text, Thinking, ToolCall
from ..storage import Reader
from .about import facts_of, folder_of, title_of
from .abridging import SPOKEN
from .calls import call_summary
from .cutting import cut_notice, is_cut
from .diffs import call_diff
from .formats import Renderer
from .safe import harmless, one_line
from .text import block_heading, block_text, local_time

_LARGEST_WHOLE = 256 * 1024  # a larger entry streams through as indented code
_LONGEST_FENCE = 80  # some parsers stop counting, and then a shorter run would close it
_SUMMARY_LENGTH = 80

_FENCE = re.compile(r"([ \t]*+)(`{3,}+(?=[^`]*+$)|~{3,}+)[ \t]*+([\w+#-]{0,20})")
_ITEM = re.compile(r" {0,3}(?:[-+*]|[0-9]{1,9}[.)])(?:[ \t]|$)")
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl", "suggestion")  # GitHub acts on these languages
_CODE_SPAN = re.compile(r"(?<!`)(`{1,2})((?:(?!\1).){1,500}+)\1(?!`)")
# What starts HTML, an image, a link's definition or a fence.
_ACTIVE = re.compile(r"<|(?<=!)\[|(?<=\]):|`{3,}|~{3,}")
_PUNCTUATION = re.compile(r"[!\"&(-*<>\[-`|~$]|(?<=\w):(?=//)")


def _entities(match: re.Match[str]) -> str:
    return "&lt;" if match[0] == "<" else f"&#{ord(match[0][0])};" * len(match[0])


def _code(text: str) -> str:
    """Inline code that is inert wherever it stands. A table or a link can cut a span in backticks open."""
    return f"<code>{_PUNCTUATION.sub(_entities, one_line(text))}</code>"


def _literal(line: str) -> str:
    """A line in which nothing is markup."""
    return re.sub(
        r"^\d+\b|^[-+=]|[\\`*_\[\]<>&|~#$]", lambda mark: "".join(f"&#{ord(char)};" for char in mark[0]), line
    )


def _inline(line: str) -> str:
    parts, done = list[str](), 0
    for span in _CODE_SPAN.finditer(line):
        if _ACTIVE.search(span[0]):
            parts += _ACTIVE.sub(_entities, line[done : span.start()]), _code(span[2])
            done = span.end()
    return "".join([*parts, _ACTIVE.sub(_entities, line[done:])])


def _prose(text: str) -> Iterator[str]:
    """The lines of prose, with each fence moved to the margin, so that no parser can disagree on what is code."""
    fence, indent, after_blank, in_list, code = "", "", True, False, list[str]()
    for line in text.strip("\n").split("\n"):
        is_indented = line.startswith(("    ", "\t"))
        if not (fence or in_list) and ((is_indented or not line.strip()) if code else is_indented and after_blank):
            code.append(line)
            continue
        yield from _indented_code(code)
        code.clear()
        ends_list = line[:1].strip() and (after_blank or line.startswith(("#", "```", "~~~")))
        in_list = bool(_ITEM.match(line)) or (in_list and not ends_list)
        after_blank = not line.strip()
        if fence and (mark := line.strip()).startswith(fence) and not mark.strip(fence[0]):
            yield fence
            fence = ""
        elif fence:
            yield line.removeprefix(indent)
        elif (opening := _FENCE.match(line)) and len(opening[2]) <= _LONGEST_FENCE:
            indent, fence, language = opening.groups()
            yield fence + ("" if language.lower() in _DRAWN else language)
        else:
            yield _inline(line)
    yield from _indented_code(code)
    if fence:
        yield fence


def _indented_code(lines: list[str]) -> list[str]:
    """Moves indented code into a fence, where nothing needs an escape that would show."""
    if not lines or len(fence := _fence_for("\n".join(lines))) > _LONGEST_FENCE:
        return [*map(_inline, lines)]
    text = "\n".join([line[1:] if line[:1] == "\t" else line[4:] for line in lines])
    return [fence, *text.rstrip().split("\n"), fence]


def _fence_for(text: str) -> str:
    return "`" * (max(map(len, re.findall("`{3,}", text)), default=2) + 1)


def _quoted(text: str) -> str:
    return "".join([f"> {line}\n" if line else ">\n" for line in _prose(text)]) + "\n"


def _indented(pieces: Iterable[str]) -> Iterator[str]:
    yield "    "
    for piece in pieces:
        yield piece.replace("\n", "\n    ")
    yield "\n\n"


def _body(pieces: Iterable[str], is_whole: bool, language: str | None) -> Iterable[str]:
    """A block's text as code in that language, or without one as quoted prose."""
    if not is_whole:
        return _indented(map(harmless, pieces))
    text = harmless("".join(pieces)).removesuffix("\n")
    if not text.strip():
        return ()
    if language is None:
        return [_quoted(text)]
    fence = _fence_for(text)
    return [f"{fence}{language}\n{text}\n{fence}\n\n"] if len(fence) <= _LONGEST_FENCE else _indented([text])


class MarkdownRenderer(Renderer):
    is_for_people = True

    def header(self, session: Reader) -> bytes:
        return f"# {_literal(title_of(session))}\n\n{_literal(' · '.join(facts_of(session)))}\n\n".encode()

    def notice(self, text: str) -> bytes:
        return f"{_code(f'[{text}]')}\n\n".encode()

    def render(self, entry: Entry, is_named: bool = False) -> Iterator[bytes]:
        return map(str.encode, self._pieces(entry))

    def _pieces(self, entry: Entry) -> Iterator[str]:
        ref = _code(str(entry.ref))
        heading = f"### {entry.kind} · {local_time(entry.time_ms)} · {ref}\n\n"
        for block, pieces in entry.stream():
            body = self._content(entry, block, pieces)
            if entry.kind in SPOKEN and isinstance(block, Text | Image) and body:
                yield from chain([heading], body)
                heading = ""
            elif isinstance(block, Image):
                yield from body
            elif isinstance(block, ToolCall) and self.style.is_brief:
                yield f"{self._summary(entry, block)}\n\n"
            elif body or not isinstance(block, Text | Thinking):
                opening = f"<details><summary>{self._summary(entry, block)} · {ref}</summary>\n\n"
                yield from chain([opening], body, ["</details>\n\n"])
        if is_cut(entry):
            yield f"{_code(cut_notice(entry))}\n\n"

    def _content(self, entry: Entry, block: Block, pieces: Iterable[str]) -> Iterable[str]:
        is_whole = entry.size <= _LARGEST_WHOLE
        if isinstance(block, Image):
            return [f"{_code(block_heading(block))}\n\n"]
        if isinstance(block, ToolCall) and (diff := call_diff(block, entry, self.session)):
            return _body([diff.text], is_whole, "diff")
        is_prose = isinstance(block, Thinking) or (isinstance(block, Text) and entry.kind in (*SPOKEN, "compaction"))
        return _body(block_text(block, pieces), is_whole, None if is_prose else "")

    def _summary(self, entry: Entry, block: Block) -> str:
        if not isinstance(block, ToolCall):
            return block_heading(block) or entry.kind
        subject = call_summary(block, folder_of(self.session), _SUMMARY_LENGTH)
        return f"→ {_code(block.name)} {_code(subject)}" if subject else f"→ {_code(block.name)}"
