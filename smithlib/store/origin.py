"""Where a new session is being recorded: the machine, the folder and its git branch."""

import os
from contextlib import suppress

from ..changes.paths import working_tree

_BRANCH = "ref: refs/heads/"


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
    """The branch that is checked out around a folder, if any. Reading git's files is quicker than running it."""
    try:
        if not (os.path.isdir(folder) and (top := working_tree(os.path.realpath(folder)))):
            return None
        git = os.path.join(top, ".git")
        if os.path.isfile(git):  # a linked worktree or a submodule
            git = os.path.join(top, _first_line(git).removeprefix("gitdir:").strip())
        head = _first_line(os.path.join(git, "HEAD"))
    except (OSError, ValueError):
        return None
    # A repository that keeps its refs in a table has this name in the file.
    is_named = head.startswith(_BRANCH) and head != _BRANCH + ".invalid"
    return head.removeprefix(_BRANCH) if is_named else None


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline().strip())
