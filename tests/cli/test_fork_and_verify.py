"""Forking, verifying, salvaging and scrubbing, and masking on every way in."""

import json
from base64 import b64encode
from pathlib import Path

import pytest

from smithlib import Image, SmithError, Text, Thinking, ToolCall
from smithlib.core.model import Draft
from smithlib.storage import SourceBatch
from smithlib.storage.layout import CHUNK_SIZE
from smithlib.storage.verify import is_sound_between, split_points

pytestmark = pytest.mark.usefixtures("history")
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
SLIPPED = 'purple"monkey dishwasher'


def stored(store):
    return {path.name: path.read_bytes() for path in Path(store.path).iterdir()}


def add_source(session, record):
    with session.batch():
        session.writer.source.version().add(
            SourceBatch(*session.masker.sealed_source(json.dumps(record).encode() + b"\n"))
        )


def test_a_fork_is_one_self_contained_branch(sh, history):
    before = stored(history)
    id = sh("smith-fork review --name copy").stdout.strip()
    assert before.items() < stored(history).items()
    original = [(entry.kind, entry.blocks, entry.time) for entry in history.open("review").branch()]
    sh("rm store/abc1.smith; smith-verify --deep copy")
    assert [(entry.kind, entry.blocks, entry.time) for entry in history.open(id).entries()] == original
    assert [entry.number for entry in history.open(id).effective()] == [1, 6, 5, 7]


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("smith-grep abandoned | smith-fork", 5),
        ("smith-fork --before review:6", 4),
        ("smith-fork --before review:1", 0),
    ],
)
def test_a_fork_stops_at_or_before_an_entry(sh, history, script, count):
    assert history.info(sh(script).stdout.strip()).entries == count


def test_verify_is_silent_when_healthy_and_mentions_a_torn_tail_only_if_asked(sh, history):
    sh("printf torn >> store/abc1.smith")
    before = stored(history)
    done = sh("smith-verify --deep")
    assert done.stdout + done.stderr == "" and "unfinished" in sh("smith-verify -v review").stdout
    assert stored(history) == before


def test_verify_locates_damage_and_its_advice_works(sh, history):
    path = Path(history.path, "abc1.smith")
    data = path.read_bytes()
    path.write_bytes(data.replace(b"abandoned idea", b"Abandoned idea", 1))
    finding = json.loads(sh("smith-verify --json", status=1).stdout)
    assert finding["entries"] == [5, 5] and finding["bytes"][0] < data.index(b"abandoned idea") < finding["bytes"][1]
    line = sh("smith-verify", status=1).stdout
    assert line == "abc1  bytes {}-{}  entry 5  checksum mismatch; run: smith-fork --salvage abc1\n".format(
        *finding["bytes"]
    )
    before = stored(history)
    assert "--salvage" in sh("smith-fork review:5", status=2).stderr and stored(history) == before
    done = sh(finding["command"])
    assert "abc1:5: lost" in done.stderr
    assert [entry.number for entry in history.open(done.stdout.strip()).branch()] == [1, 2, 3, 4, 6, 7, 8]


@pytest.mark.parametrize("content", ["", "not a session"])
def test_an_unreadable_header_is_damage(sh, content):
    assert sh(f"printf '{content}' > store/x.smith; smith-verify", status=1).stdout.startswith("x  bytes 0-")


def test_every_way_in_is_masked(sh, history, tmp_path):
    with history.create(TOKEN, title=TOKEN, cwd=f"/{TOKEN}") as session:
        session.append("user", "x" * (CHUNK_SIZE - 10) + f" {TOKEN}", meta={TOKEN: [TOKEN]}, key=TOKEN)
        session.append(
            "assistant", [Thinking(TOKEN, "sig"), ToolCall(TOKEN, TOKEN, {"a": TOKEN})], meta={"model": TOKEN}
        )
        session.rename(f"again {TOKEN}")
        session.compact(TOKEN)
        session.set_attributes(owner=TOKEN)
        add_source(session, {"a": f"\n{TOKEN}"})
        output = session.output()
        output.append(TOKEN[:9].encode(), quiet=True)
        output.append(TOKEN[9:].encode(), last=True)
        with pytest.raises(SmithError, match="only masked"), session.batch():
            session.writer.append(Draft("user", [Text(TOKEN)]), None, 0)
    (tmp_path / "list").write_text(TOKEN[4:])
    found = sh(f"smith-fork --name {TOKEN} build >&2; smith-verify --secrets list", status=1).stdout
    assert all(", sealed;" in line for line in found.splitlines())
    assert not any(TOKEN[4:].lower().encode() in data.lower() for data in stored(history).values())


PLACES = {
    "text": lambda session: session.append("user", f"it is {SLIPPED}"),
    "arguments": lambda session: session.append("assistant", ToolCall("c", "bash", {"command": SLIPPED})),
    "meta": lambda session: session.append("event", "", meta={"note": SLIPPED}),
    "image": lambda session: session.append("user", Image("image/svg+xml", SLIPPED.encode())),
    "old name": lambda session: (session.rename(SLIPPED), session.rename("review")),
    "attributes": lambda session: session.set_attributes(owner=SLIPPED),
    "source": lambda session: add_source(session, {"text": SLIPPED * 50}),
    "two chunks": lambda session: session.append("user", "." * (CHUNK_SIZE - 5) + SLIPPED),
    "two entries": lambda session: [session.append("output", piece) for piece in ("so " + SLIPPED[:9], SLIPPED[9:])],
    "colours": lambda session: session.append("output", f"{SLIPPED[:9]}\x1b[1m{SLIPPED[9:]}\n"),
    "cursor movement": lambda session: session.append("output", f"{SLIPPED[:9]}\x1b[2C\x1b]0;t\x07{SLIPPED[9:]}\n"),
    "an escape in two entries": lambda session: [
        session.append("output", piece) for piece in (SLIPPED[:9] + "\x1b[?2", "5l" + SLIPPED[9:])
    ],
    "base64": lambda session: session.append("user", b64encode(f"a:{SLIPPED}!".encode()).decode()),
    "sealed": lambda session: session.append("user", f"DB_PASSWORD='{SLIPPED}'"),
    "partly sealed": lambda session: session.append("user", f"run DB_PASSWORD={SLIPPED}"),
    "partly sealed source": lambda session: add_source(session, {"text": f"run DB_PASSWORD={SLIPPED}"}),
    "sealed key": lambda session: session.append("event", "", meta={f"DB_PASSWORD='{SLIPPED}'": 1}),
    "sealed source": lambda session: add_source(session, {"DB_PASSWORD": SLIPPED}),
    "saved tail": lambda session: Path(session.path + ".tail-0-0").write_text(SLIPPED),
    "sealed in a torn tail": lambda session: Path(session.path + ".tail-0-0").write_bytes(
        bytes(40) + session.masker.draft(Draft("user", [Text(f"DB_PASSWORD='{SLIPPED}'")])).sealed[:-8]
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_that_slipped_through_is_found_and_scrubbed(sh, history, tmp_path, place):
    with history.resume("review") as session:
        PLACES[place](session)
        session.append("user", "keyed", key="k")
        with session.batch():
            session.writer.set_cursor({"offset": 7})
        session.select(5)
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf" + SLIPPED.encode() + b"\r\n\r\n")

    def shape():
        with history.open("abc1") as reader:
            links = [reader.link(number) for number in range(1, reader.count + 1)]
            return links, reader.leaf, reader.cursor, reader.lookup("retry", "k"), history.info("abc1").usage

    before = shape()
    found = sh("smith-verify --secrets list", status=1).stdout
    assert found.startswith("abc1 ") and "monkey" not in found
    sh("smith-fork --scrub list review:9 | smith-verify --deep --secrets list -")
    assert sh("smith-verify --secrets list abc1 | smith-fork --scrub list --replace", status=1).stdout == "abc1\n"
    assert shape() == before
    with history.resume("abc1") as session:
        session.append("user", f"once more: {SLIPPED}")
    sh("smith-verify --deep --secrets list")
    assert not any(b"dishwasher" in data for data in stored(history).values())
    assert "dishwasher" not in sh(f"smith-cat --reveal --json abc1:1-{history.info('abc1').entries}").stdout


@pytest.mark.parametrize("word", ["password", "scrub", "[masked", "asked:pass"])
def test_a_listed_string_is_no_finding_inside_a_placeholder(store, word):
    with store.create(id="words") as session:
        session.append("user", f"DB_PASSWORD='{SLIPPED}'")
        session.append("user", f"a {word} b")
        add_source(session, {"DB_PASSWORD": SLIPPED, "text": word})
    assert [each.entries for each in store.verify(secrets=[word]) if each.entries] == [(2, 2)]
    assert not store.verify([store.scrub("words", [word])], secrets=[word])


def test_a_sealed_value_is_found_in_the_tail_that_a_crash_left(store):
    with store.create(id="torn") as session:
        session.append("user", "hello")
        size = Path(session.path).stat().st_size
        session.append("user", "." * 5000 + f"\nDB_PASSWORD='{SLIPPED}'")
        written = Path(session.path).read_bytes()
    Path(session.path).write_bytes(written[: size + 3000])
    store.resume("torn").close()
    [finding] = store.verify(secrets=[SLIPPED])
    assert ".tail-" in finding.problem and finding.problem.endswith("sealed")


def test_a_scrub_keeps_nothing_that_the_importer_made_from_the_unmasked_text(store):
    with store.create(id="imported") as session, session.batch():
        session.writer.set_cursor({"tool": "codex", "digest": [7], "states": [{"checksums": "7f3a"}]})
    with store.open(store.scrub("imported", [SLIPPED])) as reader:
        assert reader.cursor == {"tool": "codex"}


def test_a_fork_of_a_copy_in_a_sub_folder_names_its_origin_by_id(sh, history):
    id = sh("mkdir store/laptop; cp store/abc1.smith store/laptop; smith-fork store/laptop/abc1.smith:2").stdout
    assert history.info(id.strip()).origin == "abc1:2"


def test_a_busy_session_is_not_replaced(sh, history):
    with history.resume("review"):
        assert "pid" in sh("echo idea > list; smith-fork --scrub list --replace review", status=75).stderr


@pytest.mark.parametrize("where", [0.001, 0.5, 0.999])
def test_a_file_that_the_cores_share_is_checked_throughout(sh, history, where):
    with history.create(id="large") as session:
        for number in range(900):
            session.append(
                "user", [Text("many words " * 1000), Image("image/png", b"%d" % (number % 7))], key=str(number)
            )
    with history.open("large") as reader:
        points = split_points(reader, 8)
        assert len(points) > 4
        assert all(is_sound_between(reader, True, *part) for part in zip([0, *points], [*points, 0], strict=True))
    data = bytearray((path := Path(session.path)).read_bytes())
    data[at := int(len(data) * where)] ^= 1
    path.write_bytes(data)
    first, last = json.loads(sh("smith-verify --json large", status=1).stdout)["bytes"]
    assert first <= at <= last
