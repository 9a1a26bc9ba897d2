"""Two agents build a repository over several sessions and two clones."""

import json

import pytest

from tests.changes.agents import Claude, Codex

GIT = "git -c user.name=smith -c user.email=smith@localhost -c commit.gpgsign=false"
FIRST = """\
package rows

func Count(rows []Row) int {
\ttotal := 0
\tfor _, row := range rows {
\t\ttotal += row.Size()
\t}
\treturn total
}
"""
SECOND_FUNCTION = """
func Empty(rows []Row) bool {
\tif len(rows) == 0 {
\t\treturn true
\t}
\treturn false
}
"""


@pytest.fixture
def sessions(sh, tmp_path, store):
    one, two = tmp_path / "orchard", tmp_path / "elsewhere"
    sh("git init -q orchard")
    first = Claude(one)
    first.prompt("count the rows")
    first.write("create", "src/rows.go", FIRST)
    first.write("readme", "README.md", "# Orchard rows\n")
    first.write("notes", "notes.txt", "remember the rows\n")
    first.refused("refused", "src/rows.go", "package rows", "package rows\n// by a person, later")
    first.prompt("skip the hidden ones")
    first.edit("skip", "src/rows.go", "total += row.Size()", "if !row.Hidden {\n\t\t\ttotal += row.Size()\n\t\t}")

    second = Codex(one)
    second.prompt("add Empty")
    second.failed("failed", "src/rows.go", "// by a person, later")
    second.edit("empty", "src/rows.go", "\treturn total\n}\n", "\treturn total\n}\n" + SECOND_FUNCTION)
    second.delete("tidy", "notes.txt")
    sh(f"cd orchard; git add src; {GIT} commit -qm one; git add .; {GIT} commit -qm two")
    sh(f"cd orchard; git reset -q --soft HEAD~; {GIT} commit -q --amend -m squashed; git clone -q . ../elsewhere")

    third = Claude(two)
    third.prompt("use the weight")
    third.edit("weight", "src/rows.go", "Size", "Weight", keeps_original=False)
    third.write("title", "README.md", "# Orchard rows\n\nIt counts the rows.\n")
    fourth = Codex(two)
    fourth.prompt("rename it")
    fourth.edit("rename", "src/rows.go", "package rows", "package tally", move_to="src/tally.go", in_script=True)
    for agent in (agents := [first, second, third, fourth]):
        agent.save(sh, tmp_path)
    return agents


def blame(sh, store, folder, path):
    """For each line of the file, the id of the call that wrote it and the prompt that led there."""
    found = [None] * len((folder / path).read_text().splitlines())
    for line in map(json.loads, sh(f"cd {folder}; smith-blame --json {path}").stdout.splitlines()):
        with store.open(line["session"]) as reader:
            call, prompt = (reader.entry(int(line[name].partition(":")[2])) for name in ("ref", "prompt"))
            found[line["line"] - 1] = call.blocks[0].id, prompt.text
    return found


def test_every_line_is_blamed_rightly(sh, store, sessions, tmp_path):
    file = tmp_path / "elsewhere/src/tally.go"
    file.write_text(file.read_text().replace("\t", "    ") + "// by a person, later\n")
    create, skip = ("create", "count the rows"), ("skip", "skip the hidden ones")
    assert blame(sh, store, tmp_path / "elsewhere", "src/tally.go") == [
        ("rename", "rename it"),
        *[create] * 4,
        skip,
        ("weight", "use the weight"),
        skip,
        *[create] * 3,
        *[("empty", "add Empty")] * 7,
        None,
    ]
    title = "title", "use the weight"
    assert blame(sh, store, tmp_path / "elsewhere", "README.md") == [("readme", "count the rows"), title, title]


def test_every_diff_applies(sh, sessions):
    sh("git init -q replayed; git init -q at_once")
    for agent in sessions:
        assert sh(f"cd replayed; smith-diff {agent.id} | git apply --whitespace=nowarn").stderr == ""
    sh("diff -r -x .git replayed elsewhere")
    said = sh("cd at_once; smith-ls | smith-diff | git apply --whitespace=nowarn").stderr
    assert "leaves notes.txt in place" in said and "leaves src/rows.go in place" in said
    sh("diff -r -x .git -x notes.txt -x rows.go at_once elsewhere")


def test_touched_leaves_out_what_was_refused(sh, sessions, tmp_path):
    refuser = Claude(tmp_path / "orchard")
    refuser.prompt("break it")
    refuser.refused("refused", "src/rows.go", "package", "parcel")
    refuser.save(sh, tmp_path)

    def touching(path):
        return sh(f"smith-ls --touched {path} --json | jq -r .source_id").stdout.split()[::-1]

    assert touching("src/rows.go") == [agent.id for agent in sessions]
    assert touching("tally.go") == [sessions[3].id] and touching("ally.go") == []
