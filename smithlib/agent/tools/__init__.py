"""Running a reply's calls: each is checked, permitted, run and answered in turn."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.model import Entry, ToolCall, ToolResult
from ..conversation import Refusal
from ..turn import Turn
from .bash import BASH
from .reading import READ
from .tool import Invocation, Result, Tool, Workspace
from .writing import EDIT, WRITE

TOOLS = (BASH, READ, WRITE, EDIT)
_BY_NAME = {tool.name: tool for tool in TOOLS}
_RESULT_CHARACTERS = 32_000
_DENIED = Result("Not run: the user denied this call. Do not work around that.", True)
_SKIPPED = Result("Not run: the user denied an earlier call of this reply.", True)
_STOPPED = Result("Not run: the user stopped the turn.", True)


def run_calls(reply: Entry, turn: Turn, workspace: Workspace, window: int) -> bool:
    """Run the calls and record a result for each, even in a cancelled turn. Return False if one was denied."""
    calls = [block for block in reply.blocks if isinstance(block, ToolCall)]
    limit = min(_RESULT_CHARACTERS, window // 2)
    allowed = True
    for index, call in enumerate(calls):
        result = _attempt(Invocation(call, turn, workspace, limit, reply.meta.get("made_up", ())))
        if isinstance(result, Result):
            _record(turn, call, result)
            continue
        allowed = False
        _record(turn, call, _DENIED)
        if result.words:  # they change the plan that the remaining calls were part of
            for skipped in calls[index + 1 :]:
                _record(turn, skipped, _SKIPPED)
            turn.record("user", result.words, call=call.id)
            break
    return allowed


def _record(turn: Turn, call: ToolCall, result: Result) -> None:
    images = [result.image] if result.image else []
    turn.record("tool", [ToolResult(call.id, result.text, result.error), *images], **result.meta)


def _attempt(invocation: Invocation) -> Result | Refusal:
    if invocation.turn.cancel.is_set():
        return _STOPPED
    invocation.turn.hooks.starting(invocation.call)
    try:
        tool = _tool_for(invocation.call)
        asks = tool.asks(invocation)
    except ValueError as error:
        return Result(str(error), True)
    if (asks or invocation.turn.hooks.guarded(invocation.call)) and (objection := _objection(invocation)) is not None:
        return objection
    try:
        return tool.run(invocation)
    except BrokenPipeError:
        raise  # from a hook: nobody reads this run's output any more
    except OSError as error:
        return Result(f"{error.filename or tool.name}: {error.strerror}", True)
    except ValueError as error:  # InputError, or a NUL or surrogate that the system cannot take
        return Result(str(error), True)


def _tool_for(call: ToolCall) -> Tool:
    if (tool := _BY_NAME.get(call.name)) is None:
        raise InputError(f"there is no tool {call.name!r}; use {', '.join(_BY_NAME)}")
    tool.check(call.arguments)
    return tool


def _objection(invocation: Invocation) -> Result | Refusal | None:
    """Ask for permission and record the decision. Return None if the call may run."""
    call, turn = invocation.call, invocation.turn
    answer = turn.hooks.permit(call)
    if turn.cancel.is_set():
        return _STOPPED
    decision = "allowed" if answer else "denied"
    turn.record("event", f"{call.name} {decision}", permission=decision, call=call.id)
    if answer:
        return None
    return answer if isinstance(answer, Refusal) else Refusal("")
