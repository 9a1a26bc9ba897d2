"""Where a new session is being recorded: the machine, the folder and its git branch."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

_BRANCH = b"ref: refs/heads/"


def with_default_labels(labels: dict[str, str | None], begins_now: bool) -> dict[str, str | None]:
    """The labels given, and the rest from this process. Today's branch says nothing of a session that began earlier."""
    labels = {"source": "smith", "host": os.uname().nodename, **labels}
    if "cwd" not in labels:
        with suppress(FileNotFoundError):  # the folder was removed under this process
            labels["cwd"] = os.getcwd()
    if begins_now and "branch" not in labels and isinstance(folder := labels.get("cwd"), str):
        labels["branch"] = git_branch(folder)
    return labels


def git_branch(folder: str) -> str | None:
    """The branch that is checked out around a folder, if any. It reads git's files, which is quicker than running it."""
    try:
        start = Path(folder).resolve(strict=True)
        git = next(git for top in (start, *start.parents) if (git := top / ".git").exists())
        if git.is_file():  # a linked worktree or a submodule
            git = git.parent / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
        head = (git / "HEAD").read_bytes().strip()
    except (StopIteration, OSError, ValueError):
        return None
    # A repository that keeps its refs in a table has this name in the file.
    is_named = head.startswith(_BRANCH) and head != _BRANCH + b".invalid"
    return os.fsdecode(head.removeprefix(_BRANCH)) if is_named else None
