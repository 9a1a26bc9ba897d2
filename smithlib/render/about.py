"""What stands at the top of a session: its title, and where and when it ran."""

from __future__ import annotations

from ..core.errors import DamageError
from ..storage import Summary
from .safe import one_line
from .text import local_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import Reader


def labels_of(session: Reader) -> Summary:
    """The session's labels, or none if they are damaged: its entries can be read without them."""
    try:
        return session.summary
    except DamageError:
        return Summary()


def folder_of(session: Reader | None) -> str | None:
    return labels_of(session).cwd if session else None


def title_of(session: Reader) -> str:
    labels = labels_of(session)
    return one_line(labels.name or labels.title or session.id)


def facts_of(session: Reader) -> list[str]:
    labels = labels_of(session)
    started = labels.created and local_time(labels.created, "%Y-%m-%d %H:%M")
    facts = project_of(labels.cwd), labels.branch, labels.source, labels.model, started, session.id
    return [one_line(fact) for fact in facts if fact]


def project_of(folder: str | None) -> str:
    return (folder or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
