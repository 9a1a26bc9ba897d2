"""A session's title, git branch and working folders, as its transcript gives them."""

from ..formats.steps import Describe, Rank, label
from ..masking import Masker
from ..store.editing import title_from
from ..store.session import Session
from .cursor import Cursor


def new_title(masker: Masker, rank: int, step: Describe) -> str | None:
    """The step's title as it is stored, if it takes the place of one of that rank."""
    if not step.title or step.rank < rank or step.rank == rank == Rank.PROMPT:
        return None
    masked = masker.text(step.title)  # before it is cut, which could hide a secret from the rules
    return title_from(masked) if step.rank <= Rank.PROMPT else label(masked)


def describe(session: Session, cursor: Cursor, step: Describe) -> None:
    if title := new_title(session.masker, cursor.rank, step):
        session.describe(title=title)
        cursor.rank = int(step.rank)
        if step.rank >= Rank.SUMMARY:
            cursor.ends = []
    if step.branch:
        session.describe(branch=step.branch)
    if step.folder:
        folders, folder = session.writer.summary.working_folders, session.masker.text(step.folder)
        if folder not in folders:
            session.describe(**{"folders": "\n".join([*folders, folder])} if folders else {"cwd": folder})
