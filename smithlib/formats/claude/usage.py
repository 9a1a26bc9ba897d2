"""The tokens of Claude Code's requests."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...core.model import USAGE_COUNTS
from .. import content
from ..records import Record
from ..steps import Add, label

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_APART = ("advisor_message", "compaction")  # iterations that a reply's own counts leave out


class ReplyUsage:
    """Each record of a reply repeats the usage so far, so an entry carries only the increase."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._replies: dict[str | None, Record] = state.setdefault("replies", {})  # what is counted of each
        self._entries: list[Add] = []  # of the latest reply

    def count(self, entry: Add, message: Record) -> list[Add]:
        """Give the entry its model and usage. Returns entries for the requests that were made on its behalf."""
        id, model = label(message.get("id") or entry.key), label(message.get("model"))
        usage = message.get("usage") or {}
        if not (counted := self._replies.get(id)):
            counted, self._entries = {"model": model, "amounts": [0, 0, 0, 0], "apart": 0}, []
            content.remember(self._replies, id, counted)
        elif model != counted["model"]:  # a fallback, whose counts take the place of the first attempt's
            counted["model"] = model
            for earlier in self._entries:  # what an earlier import stored has to stay, and is not counted again
                withdrawn = content.counts(earlier.meta.pop("usage", {}), *USAGE_COUNTS)
                counted["amounts"] = list(map(int.__sub__, counted["amounts"], withdrawn))
        before, amounts = counted["amounts"], content.counts(usage, *_COUNTS)
        if amounts == before:
            entry.meta = content.reply_meta(model)
        else:
            entry.meta = content.reply_meta(model, map(int.__sub__, amounts, before))
            counted["amounts"] = list(map(max, before, amounts))
            self._entries.append(entry)
        made = []
        apart = [iteration for iteration in usage.get("iterations") or () if iteration.get("type") in _APART]
        for iteration in apart[counted["apart"] :]:
            counted["apart"] += 1
            key = f"{id}/{counted['apart']}"
            made += content.spent(key, iteration.get("model") or model, content.counts(iteration, *_COUNTS))
        return made


def model_calls(records: Iterable[Record]) -> Iterator[Add]:
    """Entries for the requests that Claude Code logs apart from the conversation, such as a compaction's."""
    model = None
    for record in records:
        call = record.get("attachment") or {}
        model = (call.get("sent") or {}).get("model", model)
        amounts = content.counts((call.get("came") or {}).get("usage") or {}, *_COUNTS)
        for entry in content.spent(f"call {record.get('uuid')}", model, amounts):
            entry.aside = True
            yield entry
