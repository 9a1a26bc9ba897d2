"""Showing a turn: the answer or JSON on stdout, and the work that leads to it on stderr."""

from __future__ import annotations

import os
from collections import Counter
from typing import Protocol

from ...changes.calls import action_of
from ...core.model import Entry, ToolCall, ToolResult
from ...render.jsonline import render_json
from ...render.safe import harmless, one_line
from ...render.text import paint
from ..conversation import Hooks
from ..loop import Outcome

_OUTPUT_LINES = 12
_LINE_CHARACTERS = 200
_STOPS = {
    "cancelled": "stopped",
    "max_turns": "stopped at the limit of --max-turns; another prompt goes on from here",
    "length": "the reply was cut short at the model's limit",
    "refusal": "the model refused to go on",
}


class Streams(Protocol):
    is_terminal: bool
    colour: bool

    def write(self, data: bytes) -> None: ...

    def flush(self) -> None: ...

    def say(self, message: str) -> None: ...


class Display:
    """Shows a turn. A terminal gets the reply as it comes, and a pipe only the last reply, once it is stored."""

    def __init__(self, streams: Streams, as_json: bool) -> None:
        self._streams = streams
        self._as_json = as_json
        self._live = streams.is_terminal and not as_json
        self._shows_steps = not as_json or os.isatty(2)
        self._open_line = ""  # the style of the line that the cursor is in the middle of
        self._output_lines = 0
        self._made_up: dict[str, str] = {}
        self._usage: Counter[str] = Counter()
        self.hooks = Hooks(
            text=lambda piece: self._show(self.as_written(piece), "0"),
            thinking=lambda piece: self._show(self.as_written(piece), "2;3"),
            entry=self._entry,
            notice=self.say,
            made_up=self._made_up.update,
            starting=self._starting,
        )

    def as_written(self, text: str) -> str:
        """Put back the values that the model itself made up. Real secrets stay placeholders."""
        for placeholder, value in self._made_up.items():
            text = text.replace(placeholder, value)
        return text

    def say(self, message: str) -> None:
        self.end_line()
        self._streams.say(message)

    def conclude(self, outcome: Outcome) -> None:
        if outcome.stop in _STOPS:
            self.say(_STOPS[outcome.stop])
        if self._usage.total() and self._shows_steps:
            self.say(_tokens_line(self._usage, outcome))
        self._usage.clear()

    def end_line(self) -> None:
        if self._open_line:
            self._open_line = ""
            self._write("\n")

    def _write(self, text: str) -> None:
        self._streams.write(text.encode())
        self._streams.flush()

    def _show(self, piece: str, style: str) -> None:
        if self._live and (piece := harmless(piece)):
            if self._open_line != style:
                self.end_line()
            self._write(paint(piece, style, self._streams.colour and style != "0"))
            self._open_line = "" if piece.endswith("\n") else style

    def _starting(self, call: ToolCall) -> None:
        line = _brief(self.as_written(f"{call.name}: {action_of(call).subject or call.arguments}"))
        self._output_lines = 0
        if self._live:
            self._show(f"→ {line}\n", "1;33")
        elif self._shows_steps:
            self.say(line)

    def _entry(self, entry: Entry) -> None:
        self._usage.update(entry.meta.get("usage", {}))
        if self._as_json:
            for data in render_json(entry):
                self._streams.write(data)
            self._streams.flush()
        elif entry.kind == "assistant":
            self._reply(entry)
        elif entry.kind == "output" and self._live:
            self._output(entry.text)
        elif entry.kind == "tool" and self._live:
            self._result(entry)
        elif entry.kind == "compaction":
            self.say(f"compacted; the summary is {entry.ref}")

    def _reply(self, entry: Entry) -> None:
        self.end_line()
        if self._live or not entry.text.strip() or entry.meta.get("interrupted"):
            return
        if entry.tool_names:
            self.say(self.as_written(entry.text))
        else:
            self._write(harmless(self.as_written(entry.text)).rstrip("\n") + "\n")

    def _output(self, text: str) -> None:
        """The first lines of a command's output. A carriage return ends a line too."""
        for line in text.replace("\r\n", "\n").replace("\r", "\n").splitlines(keepends=True):
            self._output_lines += not self._open_line
            if self._output_lines > _OUTPUT_LINES:
                return
            margin = "" if self._open_line else "  "
            self._show(margin + (line[:_LINE_CHARACTERS] + "…\n" if len(line) > _LINE_CHARACTERS else line), "2")

    def _result(self, entry: Entry) -> None:
        self.end_line()
        if self._output_lines > _OUTPUT_LINES:
            self._show(f"  … more: smith-cat {entry.ref}\n", "2")
        if any(isinstance(block, ToolResult) and block.error for block in entry.blocks):
            self._show("  " + _brief(entry.text.rpartition("\n")[2]) + "\n", "31")


def _tokens_line(usage: Counter[str], outcome: Outcome) -> str:
    cached = f" ({usage['cache_read']:,} cached)" if usage["cache_read"] else ""
    line = f"tokens: {usage.total() - usage['output']:,} in{cached}, {usage['output']:,} out"
    if outcome.reply is None:
        return line
    return f"{line}; the context is {sum(outcome.reply.meta['usage'].values()) / outcome.window:.0%} full"


def _brief(text: str) -> str:
    return one_line(text[:_LINE_CHARACTERS]) + "…" * (len(text) > _LINE_CHARACTERS)
