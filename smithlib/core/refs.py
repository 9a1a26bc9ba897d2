"""Refs as text: reading them from arguments and from lines of output, and printing paths as refs."""

from __future__ import annotations

import os

from .errors import InputError
from .model import Ref

SUFFIX = ".smith"


def is_url(path: str) -> bool:
    return "://" in path


def is_path(session: str) -> bool:
    return "/" in session or session.endswith(SUFFIX)


def quote(path: str) -> str:
    """Percent-encode whatever would end a ref in a line, or act on a terminal."""
    if path.isalnum() and path.isascii():
        return path
    return "".join(
        char if char.isprintable() and char not in " :%{" else "".join(f"%{byte:02X}" for byte in os.fsencode(char))
        for char in path
    )


def unquote(path: str) -> str:
    if "%" not in path:
        return path
    from urllib.parse import unquote_to_bytes

    return os.fsdecode(unquote_to_bytes(os.fsencode(path)))


def _with_entries(session: str, entries: str) -> Ref | None:
    first, dash, last = entries.partition("-")
    if not (entries.isascii() and len(entries) < 38 and first.isdigit() and (last.isdigit() or not dash)):
        return None
    if dash and int(last) < int(first):
        raise InputError(f"{session}:{entries}: the range runs backward")
    return Ref(session, int(first), int(last) if dash else None)


def parse_ref(ref: Ref | str | os.PathLike[str]) -> Ref:
    if isinstance(ref, Ref):
        return ref
    if not isinstance(ref, str):
        return Ref(os.path.abspath(ref))
    if not ref.strip():
        raise InputError("an empty ref names no session")
    session, _, entries = ref.strip().rpartition(":")
    return (_with_entries(session, entries) if session else None) or Ref(ref.strip())


def typed_name(text: str) -> str:
    """A name that a person gives, and will want to use as a ref."""
    if text.strip() and parse_ref(text).entry is not None:
        raise InputError(f"{text!r} would be read as an entry of a session; end it otherwise than in :N")
    return text


def parse_line(line: str) -> Ref | None:
    """The ref that starts a line of output from ls, grep or verify; None for a blank line."""
    line = line.lstrip("\ufeff \t")
    if line.startswith("{"):
        return parse_ref(_ref_in_json(line))
    words = line.split(None, 1)
    if not words:
        return None
    session, _, rest = words[0].partition(":")
    return _with_entries(session, rest.partition(":")[0]) or parse_ref(words[0])


def _ref_in_json(line: str) -> str:
    import json

    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"a line of input starts with {{ but is not JSON: {line[:40]!r}") from None
    ref = value.get("ref") or value.get("session")
    if not isinstance(ref, str):
        raise InputError("a line of JSON input has neither 'ref' nor 'session'")
    return ref
