"""A warm smith-mcp, through the SDK's client, beside the commands that it stands for."""

from __future__ import annotations

import importlib.util
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from .. import histories
from ..harness import BIN, Bench
from .find import labelled_queries

_TIMED_QUERIES = 10


@contextmanager
def _serving(store: Path) -> Iterator[Callable[..., None]]:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    flags = ["--all-projects", "--dir", str(store)]
    environment = {**os.environ, "CLAUDE_CODE_SESSION_ID": "caller"}  # so that it filters, as it does in real use
    server = StdioServerParameters(command=str(BIN / "smith-mcp"), args=flags, env=environment)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool: str, **arguments: str) -> None:
            result = portal.call(client.call_tool, tool, arguments)
            if result.is_error:
                raise SystemExit(f"bench: smith-mcp answered {result.content}")

        yield call


def run(bench: Bench) -> None:
    if importlib.util.find_spec("mcp") is None:
        bench.add("MCP server", "", "", "skipped: mcp is not installed")
        return
    store, name = histories.imported(histories.mixed_history(bench, bench.size)), histories.size_name(bench.size)
    queries = list(labelled_queries(bench))[:_TIMED_QUERIES] or ["flaky login test timeout"]
    with _serving(store) as call:
        times = [
            bench.seconds(partial(call, "find", query=query), ["smith-find", "--dir", store, *query.split()], runs=3)
            for query in queries
        ]
        served, command = map(statistics.median, zip(*times, strict=True))
        bench.within(f"MCP, {name}: a warm find", served, "smith-find", command, 1)
        word = histories.RARE_WORD
        served, command = bench.seconds(partial(call, "grep", pattern=word), ["smith-grep", "--dir", store, word])
        bench.within(f"MCP, {name}: a warm grep for a rare word", served, "smith-grep", command)
