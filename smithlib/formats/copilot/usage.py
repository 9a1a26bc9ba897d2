"""Copilot CLI's tokens. New releases record each request's; older ones little but the totals at the end of a run."""

from typing import Any

from .. import content
from ..records import Record
from ..steps import Add, label

_USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class Tokens:
    """Keeps count of what a run's entries hold, so that its totals add only the rest."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state

    def expect(self, agent: str, usage: Record) -> None:
        """A request's counts come just before its reply."""
        self._state.setdefault("requests", {})[agent] = _amounts(usage)

    def of_reply(self, agent: str, reply: Record) -> Record:
        self._state["replies"] = self._state.get("replies", 0) + 1
        return self._counted(reply, self._state.get("requests", {}).pop(agent, None) or _amounts(reply))

    def of_summary(self, usage: Record) -> Record:
        return self._counted(usage, _amounts(usage))

    def _counted(self, holder: Record, amounts: list[int]) -> Record:
        model, counted = (
            label(holder.get("model")) or self._state.get("model", ""),
            self._state.setdefault("counted", {}),
        )
        counted[model] = [*map(sum, zip(counted.get(model, [0] * len(_USAGE)), amounts, strict=True))]
        return content.reply_meta(model, amounts)

    def remainder(self, metrics: Record, key: str) -> list[Add]:
        """Some releases start the totals anew at a resume, and others go on. The number of requests tells which."""
        if not metrics:
            return []
        totals = {model: _amounts(metric.get("usage") or {}) for model, metric in metrics.items()}
        requests = sum(content.counts(metric.get("requests") or {}, "count")[0] for metric in metrics.values())
        counted, replies = self._state.pop("counted", {}), self._state.pop("replies", 0)
        earlier_requests, earlier = self._state.get("totals", (0, {}))
        self._state["totals"] = [requests, totals]
        goes_on = requests >= earlier_requests and requests - replies >= earlier_requests / 2
        misnamed = [amounts for model, amounts in counted.items() if model not in totals]
        made = []
        for model, amounts in totals.items():
            known, misnamed = [counted.get(model), earlier.get(model) if goes_on else None, *misnamed], []
            columns = zip(amounts, *filter(None, known), strict=True)
            made += content.spent(f"{key}/{model}", model, [total - sum(parts) for total, *parts in columns])
        return made


def _amounts(usage: Record) -> list[int]:
    """Copilot's input includes what the cache gave and took."""
    sent, output, read, written = content.counts(usage, *_USAGE)
    return [max(sent - read - written, 0), output, read, written]
