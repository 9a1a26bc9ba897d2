"""The user's folders, as the XDG Base Directory specification places them."""

import os

_DEFAULTS = {"data": "~/.local/share", "config": "~/.config", "state": "~/.local/state", "cache": "~/.cache"}


def user_path(kind: str, *names: str) -> str:
    """A path in the folder for "data", "config", "state" or "cache". A variable that is not absolute is ignored."""
    folder = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    return os.path.join(folder if os.path.isabs(folder) else os.path.expanduser(_DEFAULTS[kind]), *names)
