"""Entries as one HTML page, which runs no script and loads nothing. Recorded text is escaped wherever it stands."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from ..core.model import Block, Entry, Image, Text, Thinking, ToolCall, ToolResult
from ..storage import Reader
from .about import facts_of, folder_of, title_of
from .calls import call_summary, shortened
from .commonmark import PARSER, parse
from .cutting import cut_notice, is_cut
from .diffs import HUNK_BREAK, call_diff
from .formats import Renderer
from .safe import harmless, one_line
from .text import block_heading, block_text, local_time

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # not SVG, which can hold a script
_DIFF_CLASSES = {"+": "added", "-": "removed", " ": "kept", HUNK_BREAK: "break"}
_LARGEST_PROSE = 256 * 1024  # a larger entry streams through as plain text
_LONGEST_OPEN_DIFF = 40  # lines
_SUMMARY_LENGTH = 160


def _highlighted(code: str, language: str, _: str) -> str:
    try:
        return str(highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True)))
    except ClassNotFound:
        return ""  # the parser then escapes it


PARSER.options["highlight"] = _highlighted


def _preformatted(pieces: Iterable[str], css_class: str = "") -> Iterator[str]:
    yield f'<pre class="{css_class}">\n'  # a browser drops this one newline, and keeps any that was recorded
    yield from (escape(harmless(piece), quote=False) for piece in pieces)
    yield "</pre>"


def _prose(text: str) -> Iterable[str]:
    if (tokens := parse(text)) is None:
        return _preformatted([text])
    return [f'<div class="prose">{PARSER.renderer.render(tokens, PARSER.options, {})}</div>']


def _folded(css_class: str, summary: str, body: Iterable[str], is_open: bool = False) -> Iterator[str]:
    yield f'<details class="{css_class}"{" open" * is_open}><summary>{summary}</summary>'
    yield from body
    yield "</details>"


def _diff(diff: str) -> Iterator[str]:
    yield '<pre class="diff">'
    for line in harmless(diff).split("\n"):
        yield f'<span class="{_DIFF_CLASSES.get(line[:1], "file")}">{escape(line, quote=False)}\n</span>'
    yield "</pre>"


def _attachment(image: Image) -> str:
    label = escape(block_heading(image))
    if image.media_type not in _PICTURES:
        return f'<p class="note">{label}</p>'
    return f'<img alt="{label}" src="data:{image.media_type};base64,{b64encode(image.data).decode()}">'


class HtmlRenderer(Renderer):
    is_for_people = True

    def opening(self, first: Reader) -> bytes:
        return (
            '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<meta name="referrer" content="no-referrer">\n'
            f"<title>{escape(title_of(first))}</title>\n"
            f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>\n</head>\n<body>\n"
        ).encode()

    def header(self, session: Reader) -> bytes:
        facts = escape(" · ".join(facts_of(session)))
        return f'<header><h1>{escape(title_of(session))}</h1><p class="note">{facts}</p></header>\n'.encode()

    def notice(self, text: str) -> bytes:
        return f'<p class="note gap">{escape(text)}</p>\n'.encode()

    def closing(self) -> bytes:
        return b"</body>\n</html>\n"

    def render(self, entry: Entry, is_named: bool = False) -> Iterator[bytes]:
        is_open = is_named or self.style.is_full
        body = (html for block, pieces in entry.stream() for html in self._block(entry, block, pieces, is_open))
        if (first := next(body, None)) is None:
            return
        ref = escape(str(entry.ref))
        label = f"{local_time(entry.time_ms)} · {ref}" if entry.kind == "user" else f"#{entry.number}"
        yield f'<section class="{entry.kind}" id="{ref}"><a class="ref" href="#{ref}">{label}</a>{first}'.encode()
        yield from map(str.encode, body)
        notice = f'<p class="note">{escape(cut_notice(entry))}</p>' if is_cut(entry) else ""
        yield f"{notice}</section>\n".encode()

    def _block(self, entry: Entry, block: Block, pieces: Iterable[str], is_open: bool) -> Iterable[str]:
        if isinstance(block, Image):
            return [_attachment(block)]
        if isinstance(block, ToolCall):
            return self._call(block, entry, is_open)
        if entry.size > _LARGEST_PROSE:
            summary = f"{block_heading(block) or entry.kind}, {entry.size:,} bytes"
            return _folded("result", summary, _preformatted(pieces), is_open)
        text = harmless("".join(pieces))
        if isinstance(block, ToolResult):
            return self._result(block, text, is_open)
        if not text.strip():
            return []
        if isinstance(block, Text) and entry.kind in ("user", "output"):
            return _preformatted([text.strip("\n")], "prompt" if entry.kind == "user" else "")
        is_prose = isinstance(block, Thinking) or entry.kind in ("assistant", "compaction")
        body = _prose(text) if is_prose else _preformatted([text])
        if isinstance(block, Text) and entry.kind == "assistant":
            return body
        summary = f"<b>{block_heading(block) or entry.kind}</b> {escape(shortened(text, _SUMMARY_LENGTH))}"
        return _folded("aside", summary, body, is_open)

    def _call(self, call: ToolCall, entry: Entry, is_open: bool) -> Iterable[str]:
        subject = escape(call_summary(call, folder_of(self.session), _SUMMARY_LENGTH))
        summary = f"<b>{escape(one_line(call.name))}</b> <code>{subject}</code>"
        if self.style.is_brief:
            return [f'<p class="call">{summary}</p>']
        if diff := call_diff(call, entry, self.session):
            tally = f'<span class="added">+{diff.count("+")}</span> <span class="removed">-{diff.count("-")}</span>'
            tally = '<span class="removed">not applied</span>' if diff.has_failed else tally
            is_short = len(diff.lines) <= _LONGEST_OPEN_DIFF and not diff.has_failed
            return _folded("call", f"{summary} {tally}", _diff(diff.text), is_open or is_short)
        return _folded("call", summary, _preformatted(block_text(call, ())), is_open)

    def _result(self, result: ToolResult, text: str, is_open: bool) -> Iterable[str]:
        if not (text.strip() or result.error):
            return []
        count = text.rstrip("\n").count("\n") + 1
        start = escape(shortened(text, _SUMMARY_LENGTH))
        summary = f"<b>error</b> {start}" if result.error else f"{count:,} lines" if count > 2 else start
        return _folded("result error" if result.error else "result", summary, _preformatted([text]), is_open)
