"""A cut keeps to its size, and never hides a line that smith-grep quoted."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib import Text, ToolCall, ToolResult
from smithlib.render.cutting import cut, is_cut
from tests.render.entries import Given, texts

FILLER = "".join(f"filler line {number}\n" for number in range(3000))
lines = st.lists(st.text("ab 界🙂", max_size=30), min_size=1, max_size=40)


@given(lines, st.integers(0, 400))
def test_a_cut_is_the_longest_start_that_fits(lines, limit):
    text = "\n".join(lines)
    excerpt = cut(Given("user", Text(text), size=len(text.encode()), piece=7), limit)
    assert texts(excerpt) == [text.encode()[:limit].decode(errors="ignore")]
    assert is_cut(excerpt) == (len(text.encode()) > limit)


@given(lines, st.integers(0, 400), st.randoms(), st.sampled_from([7, 10**6]))
def test_quoted_lines_stay_and_the_rest_keeps_to_the_limit(lines, limit, random, piece):
    text = "\n".join(lines)
    quotes = [line for line in random.sample(lines, min(len(lines), 3)) if line.strip()] or ["absent"]
    excerpt = cut(Given("tool", ToolResult("1", text), size=limit + 1, piece=piece), limit, quotes)
    kept = "\n".join(texts(excerpt))
    assert all(quote.rstrip() in kept for quote in quotes)  # a line counts as found without its padding
    assert len(kept.encode()) <= max(limit, len("".join(quotes).encode())) + 10 * len(quotes)


def test_a_calls_short_arguments_outlast_its_long_ones():
    call = ToolCall("1", "Write", {"content": FILLER + "needle", "file_path": "src/app.py"})
    for quotes, start in ([], "filler line 0"), (["needle"], "…"):
        ((block, _),) = cut(Given("assistant", call, size=10**6), 100, quotes).stream()
        assert block.arguments["file_path"] == "src/app.py" and block.arguments["content"].startswith(start)


HITS = {
    "deep in a result": ("tool", [ToolResult("1", f"{FILLER}a needle here\n{FILLER}")]),
    "in a later block": ("tool", [ToolResult("1", FILLER), ToolResult("2", f"{FILLER}a needle here")]),
    "in an argument": ("assistant", [ToolCall("1", "Write", {"content": f"{FILLER}\ta needle here\n", "path": "p"})]),
    "in a long line": ("user", [Text("x " * 9000 + "a needle here" + " y" * 9000)]),
    "split by a colour": ("output", f"{FILLER}a nee\x1b[31mdle here\x1b[m\r\n{FILLER}"),
    "past the first megabyte": ("output", FILLER * 30 + "a needle here\n"),
}


@pytest.mark.parametrize("hit", HITS)
def test_the_hit_shows_through_every_cut(store, sh, hit):
    with store.create() as session:
        session.append(*HITS[hit])
    cuts = [
        "--max-bytes 500",
        "--max-bytes 0 --json",
        "--budget 1500",
        "--brief --max-bytes 9",
        "--format html --max-bytes 9",
        "--format pretty --max-bytes 99",
    ]
    for grep, cat in [*(("", flags) for flags in cuts), ("--json", "--max-bytes 500")]:
        output = sh(f"smith-grep {grep} needle | smith-cat {cat}").stdout
        assert "a needle here" in output and len(output) < (8000 if "html" in cat else 1500), cat


def test_the_lines_around_a_hit_fill_the_cut(store, sh):
    with store.create(id="s") as session:
        session.append("tool", [ToolResult("1", FILLER)])
    for hit in "s:1:tool:filler line 1500\n", "\ufeffs:1:tool:filler line 1500  \r\n":
        (block,) = json.loads(sh("smith-cat --json --max-bytes 70", input=hit).stdout)["blocks"]
        assert block["type"] == "tool_result"
        assert block["text"] == "…\nfiller line 1499\nfiller line 1500\nfiller line 1501\n…"


def test_an_entry_waits_for_all_of_its_lines(store, sh):
    with store.create(id="s") as session:
        session.append("tool", [ToolResult("1", FILLER)])
    # More blank lines than a pipe holds lie between them, so the two cannot arrive in one read.
    feed = r"print('s:1:tool:filler line 7' + '\n' * 1_100_000 + 's:1:tool:filler line 2999')"
    output = sh(f"python -c {shlex.quote(feed)} | smith-cat --max-bytes 0").stdout
    assert output.count("s:1  tool") == 1 and "line 7\n" in output and "line 2999\n" in output
