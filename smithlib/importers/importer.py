"""Importing one file: telling what it is, and making each failure an outcome."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import zstandard

from ..core.errors import BusyError, ExistsError, InputError, SmithError
from ..formats.exported import Exported
from ..formats.recognition import recognise
from ..formats.registry import TOOLS, Tool
from ..formats.steps import Describe, Rank
from ..masking import MissingKeyError, key_path
from ..store.api import Store
from .database import DATABASE_MAGIC, Database
from .destination import Destination, skip
from .discovery import STDIN, Found, find, stamp_at, tool_folder
from .exports import import_export
from .outcome import BUSY, FAILED, Outcome
from .source import FileSource
from .transcript import Transcript, session_id

_ID_IN_NAME = re.compile(r"[0-9a-f]{7}")


class Importer:
    """Serves one round of imports. `is_known` tells by a path and a stamp that a source need not be read."""

    def __init__(self, store: Store, is_known: Callable[[str, str], bool]) -> None:
        self._store = store
        self._destination = Destination(store)
        self._is_known = is_known
        self._files_under = cache(lambda folder: [file.path for file in find([folder], lambda _: None)])
        self._index_titles = cache(_index_titles)

    def run(self, found: Found) -> list[Outcome]:
        """One outcome for each session in the file, and at least one."""
        outcomes, path = [Outcome(found.path, found.stamp)], found.path
        indexed = [tool for tool in TOOLS if tool.index == os.path.basename(path)]
        with _reported(outcomes), open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
            if file.peek().startswith(DATABASE_MAGIC) or Database.tools_of(path):
                self._import_database(Database(path), outcomes)
            elif indexed:
                self._import_index(indexed[0], outcomes[0])
            else:
                self._import_file(FileSource(file, path, self._files_under), found, outcomes)
        return outcomes

    def map_again(self, session: Found) -> list[Outcome]:
        """Bring a session whose transcript is gone up to today's mapping."""
        outcomes = [Outcome(session.path, stamp_at(session.path))]
        with _reported(outcomes):
            try:
                self._destination.map_again(session.path, outcomes[0])
            except MissingKeyError:
                skip(outcomes[0], key_path())
        return outcomes

    def give_title(self, path: str, title: str) -> bool:
        """Give a session the title that another transcript holds for it. False if it cannot be written now."""
        with suppress(SmithError):
            self._destination.retitle(path, Describe(title, Rank.SUMMARY))
            return True
        return False

    def _import_file(self, source: FileSource, found: Found, outcomes: list[Outcome]) -> None:
        outcome, is_cut = outcomes[0], source.is_cut_short()
        outcome.stamp = source.stamp
        transcript = self._transcript(source, found, outcome)
        if transcript and transcript.format is Exported:
            import_export(self._destination, source, outcomes)
        elif transcript:
            self._take(transcript, outcome)
        if source.has_more:
            outcome.stamp = ""
        elif is_cut:
            outcomes[-1].problems.append(f"{source.label}: the compressed data is cut short")

    def _transcript(self, source: FileSource, found: Found, outcome: Outcome) -> Transcript | None:
        try:
            transcript = Transcript.of(source)
        except InputError:
            if source.is_changing:
                outcome.stamp = ""  # caught in the middle of being rewritten
                return None
            transcript = self._destination.continuation(source)
            if not transcript and (found.is_named or not _is_a_tools_own(source.files.path)):
                raise
        else:
            if not transcript and (recognised := recognise(source.head())):
                format, records = recognised
                outcome.offers = format.offers(records)
        if not transcript:
            skip(outcome)
        return transcript

    def _take(self, transcript: Transcript, outcome: Outcome) -> None:
        tool, title = transcript.tool, None
        if tool.index and (folder := tool_folder(tool, transcript.source.files.path)):
            title = self._index_titles(tool, folder + tool.index).get(transcript.identity.name)
        self._destination.take(transcript, outcome, title)

    def _import_index(self, tool: Tool, outcome: Outcome) -> None:
        for name, title in self._index_titles(tool, os.path.abspath(outcome.path)).items():
            if path := self._destination.existing(session_id(tool.name, name)):
                with _reported([attempt := Outcome(path)]):
                    self._destination.retitle(path, Describe(title, Rank.CUSTOM))
                outcome.stamp = outcome.stamp if attempt.result != BUSY else ""
        skip(outcome)

    def _import_database(self, database: Database, outcomes: list[Outcome]) -> None:
        """The last outcome is the database's own."""
        whole, is_settled = outcomes[-1], True
        tool, stamps = database.sessions()
        for id, stamp in stamps.items():
            if not self._is_known(database.path, stamp):
                outcomes.insert(-1, outcome := Outcome(whole.path, stamp))
                with _reported([outcome]):
                    if transcript := Transcript.of(database.source(tool, id, stamp)):
                        self._take(transcript, outcome)
                    else:
                        skip(outcome)
                is_settled &= outcome.is_skipped or outcome.result not in (BUSY, FAILED)
        paths = [self._store.catalog.path_of(session_id(tool.name, id)) for id in stamps]
        skip(whole, self._destination.ignored.path, *paths)
        whole.stamp = whole.stamp if is_settled else ""


@contextmanager
def _reported(outcomes: list[Outcome]) -> Iterator[None]:
    """Put a failure in the last outcome. One that lies in the file's content is not met again until that changes."""
    try:
        yield
    except (BusyError, ExistsError):
        outcomes[-1].result = BUSY
    except FileNotFoundError:
        outcomes[-1].stamp = ""  # purged since its folder was read
    except (SmithError, OSError, zstandard.ZstdError) as error:
        outcome = outcomes[-1]
        outcome.result, outcome.is_skipped = FAILED, isinstance(error, InputError | zstandard.ZstdError)
        outcome.problems.append(f"{outcome.path}: {getattr(error, 'strerror', None) or error}")


def _is_a_tools_own(path: str) -> bool:
    """Whether a file of no known format lies in a tool's folder, and is not named like a transcript."""
    return any(tool_folder(tool, path) for tool in TOOLS) and not _ID_IN_NAME.search(os.path.basename(path))


def _index_titles(tool: Tool, path: str) -> dict[str, str]:
    if not os.path.isfile(path):
        return {}
    with open(path, "rb") as file:
        return tool.format().titles(value for value in FileSource(file, path).head() if isinstance(value, dict))
