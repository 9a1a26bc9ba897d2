"""smith-mcp: a read-only MCP server over the store."""

from __future__ import annotations

import signal
from importlib.util import find_spec

from ..core.errors import InputError, SmithError
from ..store.api import Store
from .console import Console
from .flags import Arguments, Command, Flag
from .runner import run

COMMAND = Command(
    "smith-mcp",
    "let agents search and read the history, as an MCP server on stdin and stdout",
    ["[OPTION...]"],
    [Flag("--all-projects", "serve the sessions of every project, not only of the one that it is started in")],
    operand="",
)


def execute(arguments: Arguments, _: Console) -> None:
    if arguments.operands:
        raise InputError(f"unexpected argument {arguments.operands[0]!r} (see smith-mcp --help)")
    if find_spec("mcp") is None:
        raise SmithError("this needs the MCP SDK: pip install 'smith-sessions[mcp]'")
    from ..mcp.server import serve

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # it has nothing to finish, and the SDK would wait for more input
    serve(Store(arguments.dir), arguments.all_projects)


def main() -> None:
    run(COMMAND, execute)
