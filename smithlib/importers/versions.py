"""The version of each tool's mapping, and whether a session was made by an earlier one."""

from __future__ import annotations

from ..formats.registry import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def mapping_versions() -> dict[str, int]:
    return {tool.name: tool.version for tool in TOOLS}


def is_outdated(cursor: dict[str, Any]) -> bool:
    """Cursors of format 1 name no mapping, and have an offset instead."""
    name = cursor.get("tool")
    return "offset" in cursor or any(tool.name == name and tool.version > cursor["mapping"] for tool in TOOLS)
