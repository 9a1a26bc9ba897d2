"""What a session's guards say about tools."""

from __future__ import annotations

from typing import Any

from .errors import InputError

ALLOW, ASK, DENY = _RULES = "allow", "ask", "deny"


def check(guards: dict[str, Any] | None) -> None:
    tools = (guards or {}).get("tools", {})
    if not isinstance(tools, dict) or not all(rule in _RULES for rule in tools.values()):
        raise InputError("guards.tools must map the name of a tool, or *, to allow, ask or deny")


def rule_for(guards: Any, tool: str) -> str | None:
    """The guards' rule for a tool, or None if they are silent on it. Guards that cannot be understood deny."""
    try:
        check(guards)
    except (InputError, AttributeError):
        return DENY
    tools: dict[str, str] = guards.get("tools", {})
    return tools.get(tool, tools.get("*"))
