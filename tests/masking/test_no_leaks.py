"""No sealed value lies in clear in a store or shows in any inspecting output, and a scrub holds."""

import json
import shutil
from pathlib import Path

import pytest

from smithlib import Store
from smithlib.masking import Masker, fingerprint, key_path
from tests.masking.examples import GITHUB, PASSWORD

SLIPPED = "Zq81madeUp77"
INSPECTIONS = [
    "smith-ls --all --json",
    *(f"smith-ls --ids | smith-cat {flags} -" for flags in ("", "--brief", "--json", "--format markdown")),
    *(f"smith-ls --ids | smith-cat --format {format} -" for format in ("html", "source")),
    "smith-grep -C 3 .",
    "smith-find --json deploy",
    "smith-ls --ids | smith-diff -",
    "smith-stat --by session --json",
    "smith-verify -v --deep",
]


@pytest.fixture
def transcript(tmp_path, store, sh):
    write = {"file_path": "/project/.env", "content": f"DB_PASSWORD={PASSWORD}\nGH={GITHUB}\n"}
    messages = [
        ("user", f"deploy with DB_PASSWORD={PASSWORD} and {SLIPPED}"),
        ("assistant", [{"type": "tool_use", "id": "t1", "name": "Write", "input": write}]),
        ("user", [{"type": "tool_result", "tool_use_id": "t1", "content": f"wrote {PASSWORD}"}]),
    ]
    records = [
        {
            "type": role,
            "uuid": f"u{number}",
            "parentUuid": f"u{number - 1}" if number else None,
            "sessionId": "s1",
            "cwd": "/project",
            "timestamp": "2026-01-01T00:00:00Z",
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(messages)
    ]
    path = tmp_path / "home/.claude/projects/-project/s1.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    sh("smith-import -q")
    return path


def stored(store):
    return b"".join(path.read_bytes() for path in Path(store.path).rglob("*.smith"))


def test_only_those_who_ask_get_the_values(transcript, store, sh):
    shown = sh("set -e; " + "; ".join(INSPECTIONS)).stdout
    assert shown.count("[masked:") > len(INSPECTIONS)
    for secret in PASSWORD, GITHUB:
        assert secret.lower() not in shown.lower() and secret.lower().encode() not in stored(store).lower()
    assert sh("smith-ls --ids | smith-cat --reveal --format source -").stdout == transcript.read_text()


def test_a_later_import_knows_the_values_again(transcript, store, sh):
    record = json.loads(transcript.read_text().splitlines()[0])
    record |= {"uuid": "u3", "parentUuid": "u2", "message": {"role": "user", "content": f"it was {PASSWORD}"}}
    with transcript.open("a") as file:
        file.write(json.dumps(record) + "\n")
    source = sh("smith-import | smith-cat --format source -").stdout
    assert "it was [masked:secret]" in source and PASSWORD.encode() not in stored(store)


@pytest.mark.parametrize("sealing", ["1", "0"])
@pytest.mark.parametrize("secret", [SLIPPED, PASSWORD])
def test_a_scrub_holds_when_the_session_is_moved_and_imported_afresh(transcript, store, sh, secret, sealing):
    sh(f"echo {secret} > list; smith-verify --secrets list", status=1)
    sh("smith-ls --ids | smith-fork --scrub list --replace", env={"SMITH_SEAL": sealing})
    assert not store.open(store.list()[0].session).attributes
    assert GITHUB in sh("smith-ls --ids | smith-cat --reveal -").stdout
    sh("smith-verify --secrets list && mv store/*.smith . && smith-import -q && smith-verify --secrets list")
    revealed = sh("smith-ls --ids | smith-cat --reveal --format source -").stdout
    assert revealed == transcript.read_text().replace(secret, "[masked:scrubbed]")
    remembered = Path(key_path() + ".scrubbed")
    assert secret[:3].encode().hex() not in remembered.read_text() and remembered.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("masker", [Masker, Masker.off])
def test_a_scrub_reaches_a_writer_that_is_already_open_and_a_later_fork(store, tmp_path, masker):
    for id in "one", "two":
        with store.create(id=id) as session:
            session.append("user", SLIPPED)
    with Store(tmp_path / "elsewhere").create(masker=masker()) as other:
        other.append("user", "before")
        store.scrub("one", [SLIPPED])
        other.append("user", SLIPPED)
        assert other.reader.entry(2).text == "[masked:scrubbed]"
    assert store.open(store.fork("two")).entry(1).text == "[masked:scrubbed]"


def test_a_torn_line_of_fingerprints_spoils_no_other(store):
    store.create(id="one").close()
    store.scrub("one", ["first-string"])
    with open(key_path() + ".scrubbed", "a") as file:
        file.write('\n["0123')
    store.scrub("one", ["second-string"])
    assert Masker().text("first-string second-string") == "[masked:scrubbed] [masked:scrubbed]"


def test_a_fingerprint_from_the_first_release_counts_until_its_string_is_scrubbed_again(store):
    with store.create(id="old") as session:
        session.set_attributes(scrubbed=[fingerprint(SLIPPED, b"salt"), other := fingerprint("another-one", b"salt")])
    with store.resume("old") as session:
        session.append("user", SLIPPED)
        assert session.reader.entry(1).text == "[masked:scrubbed]"
    store.scrub("old", [SLIPPED])
    assert store.open("old").attributes == {"scrubbed": [other]}


def test_every_copy_is_scrubbed(transcript, store, sh):
    (path,) = Path(store.path).glob("*.smith")
    (path.parent / "laptop").mkdir()
    shutil.copy(path, path.parent / "laptop")
    assert "laptop" in sh(f"echo {SLIPPED} > list; smith-verify --secrets list", status=1).stdout
    sh("smith-ls --ids | smith-fork --scrub list --replace && smith-verify --secrets list")
    assert SLIPPED.encode() not in stored(store)


@pytest.mark.parametrize(
    ("line", "listed"),
    [
        ('{"pin":48151623}', "48151623"),
        ('{"user":"ann","n":1}', 'user":"ann'),
        ('{"a":"x\\nice-secret"}', "nice-secret"),
    ],
)
def test_a_listed_string_is_broken_up_wherever_it_lies_in_json(line, listed):
    masked = Masker.only([listed]).source(line.encode())
    assert listed.encode() not in masked and len(json.loads(masked)) == len(json.loads(line))
