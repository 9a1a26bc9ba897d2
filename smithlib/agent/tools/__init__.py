"""Running a reply's calls: each is checked, permitted, run and answered in turn."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import InputError
from ...core.model import ToolCall, ToolResult
from ..turn import Turn
from .bash import BASH
from .reading import READ
from .tool import Invocation, Result, Workspace
from .writing import EDIT, WRITE

TOOLS = (BASH, READ, WRITE, EDIT)
_BY_NAME = {tool.name: tool for tool in TOOLS}
_RESULT_CHARACTERS = 32_000
_DENIED = Result("Not run: the user denied this call. Do not work around that.", True)
_STOPPED = Result("Not run: the user stopped the turn.", True)


def run_calls(calls: Sequence[ToolCall], turn: Turn, workspace: Workspace, window: int) -> bool:
    """Run the calls and record a result for each, even in a cancelled turn. Return False if one was denied."""
    allowed = True
    for call in calls:
        result = _attempt(Invocation(call, turn, workspace, min(_RESULT_CHARACTERS, window // 2)))
        images = [result.image] if result.image else []
        turn.record("tool", [ToolResult(call.id, result.text, result.error), *images])
        allowed &= result is not _DENIED
    return allowed


def _attempt(invocation: Invocation) -> Result:
    call, turn = invocation.call, invocation.turn
    if turn.cancel.is_set():
        return _STOPPED
    turn.hooks.starting(call)
    try:
        if (tool := _BY_NAME.get(call.name)) is None:
            raise InputError(f"there is no tool {call.name!r}; use {', '.join(_BY_NAME)}")
        tool.check(call.arguments)
    except InputError as error:
        return Result(str(error), True)
    if tool.asks or turn.hooks.guarded(call):
        permitted = turn.hooks.permit(call)
        if turn.cancel.is_set():
            return _STOPPED
        decision = "allowed" if permitted else "denied"
        turn.record("event", f"{call.name} {decision}", permission=decision, call=call.id)
        if not permitted:
            return _DENIED
    try:
        return tool.run(invocation)
    except BrokenPipeError:
        raise  # from a hook: nobody reads this run's output any more
    except OSError as error:
        return Result(f"{error.filename or call.name}: {error.strerror}", True)
    except ValueError as error:  # InputError, or a NUL or surrogate that the system cannot take
        return Result(str(error), True)
