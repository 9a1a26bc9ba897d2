"""Notes on what a call did to a file, beyond what its arguments say.

An entry that follows the call, usually its result, lists them in its meta under "changes". Each note has the `call`'s
id and a `path`, and whichever of these the agent recorded:

action          "create", "edit" (the default) or "delete"
moved_to        the file's new path
before, after   the file's whole text
diff            the hunks of a unified diff
follows         true if the file was still as the last note on it had left it
tabs_expanded   true if the diff shows each tab of an indentation as two spaces
failed          true if the change did not take effect, though the result is not an error
"""

from __future__ import annotations

from xxhash import xxh3_64_hexdigest

from .diffs import diff_lines
from .model import FileChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LARGEST_TEXT = 256 * 1024  # characters; of a larger file only the diff is kept
_FILES_REMEMBERED = 32


def plain_checksum(text: str) -> str:
    return xxh3_64_hexdigest(text.encode("utf-8", "surrogatepass"))


def note_of_texts(
    call: str,
    path: str,
    before: str | None,
    after: str,
    seen: dict[str, str],
    checksum: Callable[[str], str] = plain_checksum,
) -> dict[str, Any]:
    """The note for a call that left `after` in a file. `before` is None if the call created it, from its arguments.

    `seen` is plain JSON that the caller keeps for the session. Through it a file's whole text is noted only when
    the earlier notes do not lead to it. A caller that stores it gives a keyed `checksum`, as the texts are unmasked.
    """
    note: dict[str, Any] = {"call": call, "path": path}
    key = checksum(path)
    expected = seen.pop(key, None)
    if before is None:
        note["action"] = "create"
    else:
        note["diff"] = "\n".join(diff_lines(FileChange(path, "edit", before, after)))
        if expected == checksum(before):
            note["follows"] = True
        elif len(before) <= _LARGEST_TEXT:
            note["before"] = before
    seen[key] = checksum(after)
    if len(seen) > _FILES_REMEMBERED:
        del seen[next(iter(seen))]
    return note
