import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from smithlib import Ref
from smithlib.changes.gitpatch import PatchSeries
from smithlib.changes.model import FileChange
from smithlib.changes.notes import note_of_texts
from smithlib.changes.patches import parse_hunks
from smithlib.changes.replay import apply_change

LINES = ["a\n", "b\n", "c\n", "d\n", "\n", "-- x\n", "++ y\n", "@@\n", "\\ z\n", "e\r\n", "\f\u2028\n", "end"]
texts = st.lists(st.sampled_from(LINES), max_size=30).map("".join)


@given(texts, texts)
def test_a_notes_diff_leads_from_the_old_text_to_the_new(before, after):
    hunks = parse_hunks(note_of_texts("c", "f", before, after, {})["diff"])
    assert (apply_change(FileChange("f", "edit", replacements=hunks), before) if hunks else before) == after


@settings(max_examples=40)
@given(texts, texts, st.sampled_from(["f", "a b", 'say "hi"', "tab\there", "école"]))
def test_git_applies_the_patch_of_any_two_texts(tmp_path_factory, before, after, name):
    folder = tmp_path_factory.mktemp("patched")
    (folder / name).write_bytes(before.encode())
    patch = PatchSeries().add(Ref("s", 1), 0, FileChange(name, "edit", before, after), str, None)
    if patch.diff:
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.diff.encode(), cwd=folder, check=True)
    assert (folder / name).read_bytes() == after.encode() and patch.inexact is None


def test_a_whole_text_is_noted_only_when_earlier_notes_do_not_lead_to_it():
    seen = {}
    notes = [note_of_texts("c", "f", *texts, seen) for texts in [("1\n", "2\n"), ("2\n", "3\n"), ("other\n", "4\n")]]
    assert [note.get("before") for note in notes] == ["1\n", None, "other\n"]
