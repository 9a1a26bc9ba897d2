"""Paths as sessions record them, which may be another machine's, and the projects that they lie in."""

from __future__ import annotations

import os

_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/")  # inside a project, where agents put its worktrees


def absolute(path: str, folder: str | None) -> str:
    """`path` taken from `folder`, with forward slashes. Without a folder a relative path stays relative."""
    path = path.replace("\\", "/")
    if folder and path[1:3] != ":/":
        path = os.path.join(folder.replace("\\", "/"), path)
    return os.path.normpath(path)


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return (path + "/").startswith(folder.rstrip("/") + "/")


def working_tree(path: str) -> str | None:
    """The top of the git working tree that holds a path, as far as this disk or the path itself tells."""
    for marker in _WORKTREE_FOLDERS:
        project, found, rest = path.rpartition(marker)
        if found:
            return project + marker + rest.partition("/")[0]
    home = os.path.expanduser("~")  # a repository there is of settings, and no project is part of it
    while path.startswith("/") and path.strip("/") and path != home:
        if os.path.exists(path + "/.git"):
            return path
        path = os.path.dirname(path)
    return None


def project_of(folder: str) -> str:
    """The main working tree of a folder's repository, or else the folder."""
    folder = absolute(folder, None)
    for marker in _WORKTREE_FOLDERS:
        folder = folder.partition(marker)[0] or folder
    top = working_tree(folder) or folder
    try:
        with open(top + "/.git", encoding="utf-8", errors="surrogateescape") as file:
            private = absolute(file.readline().removeprefix("gitdir:").strip(), top)
    except (OSError, ValueError):
        return top
    # A linked worktree's .git is a file that names REPOSITORY/worktrees/NAME.
    repository, found, _ = private.rpartition("/worktrees/")
    return repository.removesuffix("/.git") if found else top


def projects_of(folders: set[str]) -> dict[str, str]:
    """Each folder's project. A worktree that Codex or Cursor has removed goes to the one project of its name."""
    projects = {folder: project_of(folder) for folder in folders}
    names = {project: _repository_name(project) for project in projects.values()}
    for folder, project in projects.items():
        mains = [other for other in names if names[other] is None and os.path.basename(other) == names[project]]
        if len(mains) == 1:
            projects[folder] = mains[0]
    return projects


def _repository_name(worktree: str) -> str | None:
    for marker, place in ("/.codex/worktrees/", 1), ("/.cursor/worktrees/", 0):
        if marker in worktree and (parts := worktree.partition(marker)[2].split("/")[place:]):
            return parts[0]
    return None


class PathPattern:
    """A path that a person gave: taken from the current folder, and if relative also as the end of any path."""

    def __init__(self, path: str) -> None:
        self.path = absolute(path, None)
        self.name = os.path.basename(self.path)
        self._spellings = {self.path, os.path.abspath(self.path), os.path.realpath(self.path)}

    def is_exactly(self, recorded: str) -> bool:
        return recorded in self._spellings

    def is_file(self, recorded: str) -> bool:
        return recorded in self._spellings or recorded.endswith("/" + self.path)

    def is_above(self, recorded: str) -> bool:
        return any(is_inside(recorded, folder) for folder in self._spellings)


class Project:
    """The project of a session that ran in `cwd`."""

    def __init__(self, cwd: str | None) -> None:
        cwd = absolute(cwd or ".", None)
        self._root = working_tree(cwd) or cwd
        self._main = project_of(cwd)

    def relative(self, path: str) -> str:
        """A path from the top of the working tree that holds it. One outside the project stays absolute."""
        top = working_tree(os.path.dirname(path))
        root = top if top and project_of(top) == self._main else self._root
        return path.removeprefix(root.rstrip("/") + "/")

    def holds(self, pattern: PathPattern, path: str) -> bool:
        """Whether the pattern names the file, or a folder above it, here or from the top of the project."""
        inner = self.relative(path)
        is_below = not inner.startswith("/") and (pattern.path == "." or is_inside(inner, pattern.path))
        return is_below or pattern.is_file(path) or pattern.is_above(path)


class ProjectFile:
    """A file on this disk, which sessions may know by its path in another clone or worktree."""

    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        self.name = os.path.basename(self._path)
        top = working_tree(os.path.dirname(self._path))
        self._names = {os.path.basename(top), os.path.basename(project_of(top))} if top else None
        if top is None:
            top = os.getcwd() if is_inside(self._path, os.getcwd()) else os.path.dirname(self._path)
        self._ending = "/" + os.path.relpath(self._path, top)

    def earlier(self, moved_from: str, moved_to: str) -> ProjectFile:
        """The file under the name that it had before a recorded move."""
        step = os.path.relpath(moved_from, os.path.dirname(moved_to))
        return ProjectFile(absolute(step, os.path.dirname(self._path)))

    def is_known_as(self, recorded: str, cwd: str | None) -> bool:
        """Whether a session that ran in `cwd` meant this file by `recorded`."""
        if recorded in (self._path, self._ending[1:]):
            return True
        if not recorded.endswith(self._ending):
            return False
        root = recorded.removesuffix(self._ending)
        if self._names is None or os.path.basename(root) in self._names:
            return True
        if top := working_tree(root):
            return top == root
        # A folder below the session's own is most likely a part of the project, as docs is for docs/README.md.
        return not (cwd and is_inside(os.path.dirname(root), absolute(cwd, None)))
