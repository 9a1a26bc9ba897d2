"""Where each tool keeps its files on this machine.

An import that finds nothing new loads this module, so it does without `re` and `typing`.
"""

from __future__ import annotations

import os

from ..formats.registry import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..formats.registry import Home, Tool


def locate(tool: Tool, home: Home) -> str:
    """The absolute path of one of a tool's homes. It is empty if the home has no default, and is not set."""
    path = os.path.expanduser(os.environ.get(home.variable) or home.default)
    if path and home.relative_to:
        path = os.path.join(locate(tool, tool.homes[0]), home.relative_to, path)
    return path and os.path.abspath(path)


def own_folder(name: str) -> str:
    """The first home of the tool with that name, which holds its settings."""
    [tool] = [tool for tool in TOOLS if tool.name == name]
    return locate(tool, tool.homes[0])


def chosen_place(tool: Tool) -> str:
    """The place for sessions that the person has set in place of the usual one, or else nothing."""
    places = [*[locate(tool, home) for home in tool.homes[1:]], place_in_settings(tool, tool.homes[0])]
    return next(filter(None, places), "")


def place_in_settings(tool: Tool, home: Home) -> str:
    if not home.setting:
        return ""
    name, field = home.setting
    try:
        with open(os.path.join(locate(tool, home), name), "rb") as file:
            if field.encode() not in (data := file.read()):
                return ""
        import json

        place: str = os.path.expanduser(json.loads(data)[field])
    except (OSError, ValueError, LookupError, TypeError):
        return ""  # the tool itself complains of settings that it cannot read
    return place if os.path.isabs(place) else ""
