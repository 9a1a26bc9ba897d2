"""No prefilter drops a match and none invents one: search agrees with a plain line-by-line one."""

import random
import re
import shutil
import subprocess
import sys

import pytest

from smithlib import Image, InputError, Store, Text, Thinking, ToolCall, ToolResult
from smithlib.masking import Masker
from smithlib.search import lines, matcher, prefilter
from smithlib.storage import checkpoints, searchtext
from smithlib.storage.layout import CHUNK_SIZE
from tests.conftest import EFFORT
from tests.storage.simdisk import SimulatedDisk

WORDS = [
    "error",
    "Error",
    "ERR",
    "ask",
    "a\u017f\u212a",
    "é",
    "É",
    "σς",
    "Σ",
    "世界",
    "x_1",
    "42",
    "٤٢",
    "a.b",
    '"hi',
    "C:\\U",
]
GLUE = [" "] * 6 + ["", "", "\n", "\n", "\r\n", "\t", "-", "\u00a0", "\x1b[31m", "\x1b]0;error\x07", "\0", "\u2028"]
ATOMS = [
    *map(re.escape, WORDS),
    "r",
    "s",
    " ",
    ".",
    r"\w",
    r"\W",
    r"\d",
    r"\D",
    r"\s",
    r"\S",
    "[a-s]",
    "[^e ]",
    r"[\dé]",
]


def random_text(rng):
    return "".join(rng.choice(WORDS) + rng.choice(GLUE) for _ in range(rng.randrange(5)))


def random_pattern(rng, depth=0):
    parts = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        nested = depth < 2 and rng.random() < 0.2
        atom = f"(?:{random_pattern(rng, depth + 1)}|{random_pattern(rng, depth + 1)})" if nested else rng.choice(ATOMS)
        repeat = rng.choice([""] * 8 + ["?", "{2}"] + ["*", "+", "{1,2}", "{2,}"] * (not nested))
        parts.append(rng.choice([""] * 12 + ["^", r"\b", r"\b"]) + (f"(?:{atom}){repeat}" if repeat else atom))
    return "".join(parts) + rng.choice([""] * 8 + ["$", r"\b"])


def fill(store, rng, plain):
    """Returns the session's texts, each with the entries that it lies in."""
    texts = []
    with store.create(id="s", masker=Masker.off()) as session:
        for _ in range(25):
            a, b, c = (random_text(rng) for _ in range(3))
            if plain:
                a, b, c = (re.sub("[\x1b\u017f\u212a]", "", text) for text in (a, b, c))
            if not plain and rng.random() < 0.35:
                data = (a + b + c).encode()
                cuts = sorted({0, len(data), *(rng.randint(0, len(data)) for _ in range(3))})
                run = {session.append("output", data[i:j]).entry for i, j in zip(cuts, cuts[1:], strict=False)}  # noqa: RUF007
                texts.append((a + b + c, run))
                session.append("event", [])
            else:
                blocks = [Thinking(a, "error"), ToolCall("error", b, {"error": [c, 42]}), Image("error", b"error\n")]
                blocks = rng.choice([blocks, [Text(a), ToolResult("error", b), Text(c)]])
                number = session.append("assistant", blocks, meta={"error": "error"}).entry
                texts += [(text, {number}) for text in (a, b, c)]
    return texts


def naive(texts, regex):
    for text, entries in texts:
        plain = searchtext.without_escapes(text.encode()).decode()
        for line in (plain + "\n" if text and not text.endswith("\n") else plain).split("\n")[:-1]:
            if regex.search(line := line.rstrip("\r")):
                yield line, entries


@pytest.mark.parametrize("vectorised", [False, True])
@pytest.mark.parametrize("seed", range(20 * EFFORT))
def test_search_finds_what_a_naive_search_finds(monkeypatch, seed, vectorised):
    rng = random.Random(seed)
    monkeypatch.setattr(checkpoints, "SEGMENT_ENTRIES", [100, 3, 1, 9, 7][seed % 5])
    plain = seed % 3 == 0  # sessions without escapes or open lines take the quickest path
    for threshold in "_PREFILTER_BYTES", "_PREFILTER_LINES":
        monkeypatch.setattr(matcher, threshold, 0 if vectorised else 1 << 60)
    store = Store("/store", disk=SimulatedDisk())
    texts = fill(store, rng, plain)
    for _ in range(25):
        pattern, ignore_case, word = random_pattern(rng), rng.random() < 0.4, rng.random() < 0.15
        regex = re.compile(rf"(?<!\w)(?:{pattern})(?!\w)" if word else pattern, re.IGNORECASE * ignore_case)
        expected = list(naive(texts, regex))
        found = list(store.grep(pattern, ignore_case=ignore_case, word=word))
        assert [match.line for match in found] == [line for line, _ in expected], (pattern, ignore_case, word)
        sessions = store.search(pattern, ignore_case=ignore_case, word=word).sessions()
        assert bool(list(sessions)) == bool(expected), (pattern, ignore_case, word)
        assert all(match.entry in entries for match, (_, entries) in zip(found, expected, strict=True))


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
@pytest.mark.parametrize(
    "pattern",
    [
        r"\p{Greek}+",
        "[[:upper:]]{2}",
        "(?i)é(?-i)A",
        r"\x41|\u{4e16}",
        "[]a]",
        r"[^\W\d]{3}",
        r"\Bab",
        "(?x) a b",
        "[a-]x",
    ],
)
def test_the_syntax_is_that_of_ripgrep(store, pattern):
    text = "σς\nAB\nÉA\néa\n世\n]\nx_1\n-x\ncab\néab\n ab\n"
    with store.create() as session:
        session.append("user", text)
    theirs = subprocess.run(["rg", "--no-config", pattern], input=text, text=True, capture_output=True, check=True)
    assert [match.line for match in store.grep(pattern)] == theirs.stdout.splitlines()


def test_every_case_variant_is_known_to_the_prefilter():
    groups = {}
    for char in map(chr, range(sys.maxunicode + 1)):
        if char.lower() != char or char.upper() != char:
            groups.setdefault(char.casefold(), set()).add(char)
    known = prefilter.case_variants
    assert [char for group in groups.values() for char in group if not group <= set(known(char))] == []


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", r"missing \)"),
        ("a)", "unmatched"),
        ("[a", "missing ]"),
        ("*a", "nothing to repeat"),
        (r"(a)\1", "back-references"),
        ("(?=a)", "look-around"),
        ("a{5000}", "limit"),
        ("(a{900}){900}", "bad pattern"),
        (r"\p{Nonsense}", "bad pattern"),
        ("(" * 500, "limit"),
        ("a" * 40_000, "limit"),
        (r"a\nb", "line end"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_pattern_is_refused_by_its_cause(store, pattern, cause):
    with pytest.raises(InputError, match=cause):
        store.grep(pattern)


def test_a_pattern_that_would_backtrack_for_ever_ends(store):
    with store.create() as session:
        session.append("user", "a" * 200_000 + "!\n" + "é" * 50_000 + "!")
    assert list(store.grep(r"^(\w+\b|\w+)+$")) == []


@pytest.mark.parametrize("before", [CHUNK_SIZE - 3, lines._WINDOW + CHUNK_SIZE - 3, 11 * CHUNK_SIZE + 9])
def test_a_match_is_found_once_across_chunks_and_windows_of_an_endless_line(store, before):
    with store.create() as session:
        session.append("user", "." * before + "nee\x1b[1mdle" + "." * CHUNK_SIZE * 6 + "needle")
    for pattern in "needle", r"\bn[e]+dle\b":
        (match,) = store.grep(pattern)
        assert ".needle." in match.line and len(match.line) < 1000
    assert list(store.grep(r"^\.{1,9}needle|^[^n]*$x|\.$")) == []


def test_a_match_in_a_line_of_many_entries_names_the_entry_where_it_starts(store):
    with store.create(id="s") as session:
        for piece in "start ", "\x1b[32m....", "... nee", "dle", " end\n":
            session.append("output", piece)
    assert [(m.entry, m.line) for m in store.grep("needle")] == [(3, "start ....... needle end")]
    assert [m.entry for m in store.grep("needle", ["s:3"])] == [3] and not list(store.grep("needle", ["s:4-5"]))


def test_a_rare_word_reads_little_more_than_the_vocabularies():
    store = Store("/store", disk=(disk := SimulatedDisk()))
    with store.create(id="s") as session, session.batch():
        for number in range(8000):
            session.append("user", "needle" if number == 4000 else "the same old words " * 50)
    disk.bytes_read = 0
    assert [match.entry for match in store.grep("needle")] == [4001]
    assert disk.bytes_read < store.info("s").bytes / 10


@pytest.mark.parametrize("ignore_case", [False, True])
def test_a_word_is_found_wherever_a_colour_splits_it(store, ignore_case):
    word = "Splitword"
    with store.create() as session:
        for at in range(len(word) + 1):
            session.append("user", f"{word[:at]}\x1b[1m{word[at:]}")
    found = store.grep(word.upper() if ignore_case else word, ignore_case=ignore_case)
    assert [match.line for match in found] == [word] * (len(word) + 1)
