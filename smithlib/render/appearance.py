"""How each block looks to a person on a terminal, in smith-cat and the observer alike."""

from dataclasses import dataclass, replace

from ..changes.calls import action_of
from ..core.model import Block, Entry, Image, Thinking, ToolCall, ToolResult
from ..storage import Reader
from .about import folder_of
from .calls import call_summary
from .diffs import call_diff
from .safe import one_line
from .styled import BLUE, BOLD, FAINT, GREEN, ITALIC, PLAIN, RED, YELLOW, Span, Spans
from .text import block_heading, block_text

HEADED = ("user", "system", "output", "compaction")  # the kinds of entry that stand under a rule
TOOLS, THINKING = "tool output", "thinking"  # the groups that are folded and unfolded together

_OUTPUT_ROWS, _ERROR_ROWS, _EDIT_ROWS, _WHOLE_FILE_ROWS = 4, 8, 30, 10
_SUMMARY_LENGTH = 400  # more than a screen is wide
_BAR: Span = (FAINT, "  │ ")


@dataclass(frozen=True)
class Appearance:
    """A block has a blank line above it if it `is_spaced`, then its title if it has one, and then its text."""

    is_spaced: bool = True
    title: Spans = ()
    tally: Spans = ()  # follows the title, and stays when that is clipped
    bullet: Span | None = None  # takes the place of the margin in the first row
    margin: Span = (PLAIN, "")
    style: str = PLAIN
    syntax: str = "plain"  # or "markdown", "diff" or "result"
    group: str | None = None  # a block of no group is never folded
    folded_rows: int | None = _OUTPUT_ROWS  # None if not even their number is shown
    text: str | None = None  # in place of the block's own


def appearance_of(
    entry: Entry, block: Block, session: Reader | None, call: ToolCall | None = None, follows_call: bool = False
) -> Appearance:
    """`call` is the one that a result answers, if that is known."""
    if isinstance(block, ToolCall):
        return _call(block, entry, session)
    if isinstance(block, ToolResult):
        result = _result(block, call)
        return result if follows_call else replace(result, is_spaced=True, title=_answer_title(block, call, session))
    if isinstance(block, Image):
        return Appearance(is_spaced=False, title=((FAINT, "  " * (entry.kind == "tool") + block_heading(block)),))
    if isinstance(block, Thinking):
        style = f"{FAINT};{ITALIC}"
        return Appearance(bullet=(FAINT, "∴ "), margin=(PLAIN, "  "), style=style, group=THINKING, folded_rows=1)
    return _text(entry)


def _text(entry: Entry) -> Appearance:
    if entry.kind == "user":
        return Appearance(is_spaced=False, style=BOLD)
    if entry.kind == "assistant":
        return Appearance(bullet=(BLUE, "● "), margin=(PLAIN, "  "), syntax="markdown")
    if entry.kind == "output":
        return Appearance(is_spaced=False)
    if entry.kind == "event" and "command" in entry.meta:
        return Appearance(style=BOLD)
    if entry.kind == "event":
        return Appearance(bullet=(FAINT, "· "), margin=(PLAIN, "  "), style=FAINT, group=TOOLS, folded_rows=2)
    if entry.kind == "compaction":
        return Appearance(is_spaced=False, syntax="markdown", group=TOOLS)
    return Appearance(is_spaced=False, margin=_BAR if entry.kind == "tool" else (PLAIN, ""), style=FAINT, group=TOOLS)


def _call(call: ToolCall, entry: Entry, session: Reader | None) -> Appearance:
    summary = call_summary(call, folder_of(session), _SUMMARY_LENGTH)
    title = (YELLOW, "→ "), (f"{BOLD};{YELLOW}", one_line(call.name)), (PLAIN, f"  {summary}")
    if diff := call_diff(call, entry, session):
        added, removed = diff.count("+"), diff.count("-")
        tally: Spans = (GREEN, f"  +{added}" * bool(added)), (RED, f"  -{removed}" * bool(removed))
        rows = _EDIT_ROWS if diff.count(" ") or (added and removed) else _WHOLE_FILE_ROWS
        if diff.has_failed:
            tally, rows = ((RED, "  not applied"),), 0
        look = Appearance(title=title, tally=tally, margin=_BAR, syntax="diff", group=TOOLS)
        return replace(look, folded_rows=rows, text=diff.text)
    outline = "".join(block_text(call, ()))
    return Appearance(title=title, margin=(PLAIN, "    "), group=TOOLS, folded_rows=None, text=outline)


def _result(result: ToolResult, call: ToolCall | None) -> Appearance:
    look = Appearance(is_spaced=False, margin=_BAR, style=FAINT, syntax="result", group=TOOLS)
    if result.error:
        return replace(
            look, bullet=(f"{BOLD};{RED}", "  ✗ "), margin=(RED, _BAR[1]), style=RED, folded_rows=_ERROR_ROWS
        )
    # That a file was read or changed is all there is to know, and the call has said it.
    rows = {"read": 0, "change": None}.get(action_of(call).kind if call else "", _OUTPUT_ROWS)
    return replace(look, folded_rows=rows)


def _answer_title(result: ToolResult, call: ToolCall | None, session: Reader | None) -> Spans:
    if call is None:
        return ((FAINT, block_heading(result)),)
    return ((FAINT, f"← {one_line(call.name)}  {call_summary(call, folder_of(session), _SUMMARY_LENGTH)}"),)
