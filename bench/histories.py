"""Histories to measure on, built from real transcripts and kept in the scratch folder."""

from __future__ import annotations

import hashlib
import itertools
import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Bench, run

RARE_WORD = "zyzzyvaquux"  # planted in one prompt of every 500th file

_ID = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})|(?<=toolu_)\w{8}|(?<=msg_)\w{8}")
_PROMPT = b'"role":"user","content":"'


def built(path: Path, build: Callable[[Path], object]) -> Path:
    """Build `path` unless an earlier run finished it."""
    done = path.with_name(path.name + ".done")
    if not done.exists():
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        build(path)
        done.touch()
    return path


def original_home(bench: Bench) -> Path:
    """The folder with the real transcripts. One that holds them as history.tar.xz is unpacked first."""
    archive = bench.transcripts / "history.tar.xz"
    if not archive.is_file():
        return bench.transcripts
    return built(bench.scratch / "original", lambda home: run(["tar", "-xf", archive, "-C", home]))


def tool_folders(home: Path) -> list[Path]:
    return [folder for folder in (home / ".claude" / "projects", home / ".codex" / "sessions") if folder.is_dir()]


def transcripts(bench: Bench) -> list[Path]:
    """The transcripts of Claude Code."""
    home = original_home(bench)
    root = home / ".claude" if (home / ".claude").is_dir() else home
    found = sorted(path for path in root.rglob("*.jsonl") if b'"parentUuid"' in path.read_bytes()[:100_000])
    if not found:
        raise SystemExit(f"bench: no Claude Code transcripts under {root}; name a folder with TRANSCRIPTS=")
    return found


def _with_new_ids(data: bytes, copy: int) -> bytes:
    """Each copy gets ids of its own, as random as the real ones, so that nothing is shared between sessions."""
    ids: dict[bytes, bytes] = {}

    def replace(match: re.Match[bytes]) -> bytes:
        if match[0] not in ids:
            ids[match[0]] = hashlib.md5(b"%d %b" % (copy, match[0])).hexdigest()[:8].encode()
        return ids[match[0]]

    return _ID.sub(replace, data)


def _copies(paths: list[Path]) -> Iterator[tuple[int, Path, bytes]]:
    for copy in itertools.count():
        for path in paths:
            yield copy, path, _with_new_ids(path.read_bytes(), copy)


def _copied_history(folder: Path, paths: list[Path], size: int) -> Path:
    def build(home: Path) -> None:
        total, unplanted = 0, 0
        for index, (copy, path, data) in enumerate(_copies(paths)):
            if total >= size:
                return
            unplanted += index % 500 == 0
            if unplanted and _PROMPT in data:
                data, unplanted = data.replace(_PROMPT, _PROMPT + RARE_WORD.encode() + b" ", 1), unplanted - 1
            inside = path.parts[-3:] if path.parent.name == "subagents" else path.parts[-1:]
            name = _with_new_ids("/".join(inside).encode(), copy).decode()
            tool = ".codex/sessions" if path.name.startswith("rollout-") else ".claude/projects"
            target = home / tool / f"-project-{copy}" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            total += target.write_bytes(data)

    return built(folder, build)


def jsonl_history(bench: Bench, size: int) -> Path:
    """A home folder with this many bytes of Claude Code's transcripts: copies of the real ones, in their own sizes."""
    return _copied_history(bench.scratch / f"history-{size}", transcripts(bench), size)


def mixed_history(bench: Bench, size: int) -> Path:
    """The same with the transcripts of Codex too, in the proportion in which they really came."""
    paths = [*transcripts(bench), *sorted(original_home(bench).glob(".codex/sessions/**/rollout-*.jsonl"))]
    random.Random(0).shuffle(paths)
    return _copied_history(bench.scratch / f"mixed-{size}", paths, size)


def _records(bench: Bench) -> Iterator[tuple[bytes, bytes]]:
    """The lines that make up conversations, each with its uuid."""
    for _, _, data in _copies(transcripts(bench)):
        for line in data.splitlines():
            if b'"isSidechain":false' in line and (uuids := re.findall(rb'"uuid":("[^"]+")', line)):
                yield line, uuids[-1]


def jsonl_chained(bench: Bench, size: int, each: int) -> Path:
    """A home folder with transcripts of a given size: real records, chained into long conversations."""

    def build(home: Path) -> None:
        records, folder = _records(bench), home / ".claude" / "projects" / "-project"
        folder.mkdir(parents=True)
        for index in range(max(size // each, 1)):
            with (folder / f"{index:08d}-0000-4000-8000-{each:012d}.jsonl").open("wb") as file:
                last, unplanted = b"null", index % 500 == 1
                while file.tell() < each:
                    line, uuid = next(records)
                    if unplanted and _PROMPT in line:
                        line, unplanted = line.replace(_PROMPT, _PROMPT + RARE_WORD.encode() + b" ", 1), False
                    file.write(
                        re.sub(rb'"parentUuid":(?:null|"[^"]*")', b'"parentUuid":' + last, line, count=1) + b"\n"
                    )
                    last = uuid

    return built(bench.scratch / (f"session-{size}" if size == each else f"sessions-{size}-{each}"), build)


def jsonl_session(bench: Bench, size: int) -> Path:
    return jsonl_chained(bench, size, size)


def imported(home: Path) -> Path:
    """The store that smith-import makes of a home folder."""
    return built(
        home.with_name(home.name + "-store"),
        lambda store: run(["smith-import", "-q", "--dir", store, *tool_folders(home)]),
    )


def only_session(store: Path) -> Path:
    return max(store.glob("*.smith"), key=lambda path: path.stat().st_size)


def size_name(size: int) -> str:
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "KB")
    return f"{size / unit:.3g} {name}"
