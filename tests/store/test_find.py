"""Store.find: what is found, in which order, and from how few bytes."""

import random
import shutil
from pathlib import Path

import pytest

from smithlib import Filter, InputError, Store, ToolCall, ToolResult
from smithlib.store import digests
from tests.storage.simdisk import SimulatedDisk


def say(store, id, *texts, output=None, time=None, **labels):
    with store.create(id=id, staged=True, **{"cwd": "/work/app", "title": "untitled", **labels}) as session:
        for number, text in enumerate(texts):
            session.append(("user", "assistant")[number % 2], text, time=time)
        if output:
            session.append("assistant", ToolCall("c1", "bash", {"command": "make"}), time=time)
            session.append("tool", ToolResult("c1", output), time=time)


def refs(store, *words, **options):
    return [str(found.ref) for found in store.find(words, **options)]


def marked(found):
    return [found.snippet[start:end] for start, end in found.marks]


@pytest.mark.parametrize(
    ("text", "word", "shown"),
    [
        ("we kept Retrying it", "retries", "Retrying"),
        ("call parseHTTPConfig first", "config", "Config"),
        ("call parse_config first", "parseConfig", "parse config"),
        ("see src/auth/token.py:12", "auth/token.py", "auth/token.py"),
        ("it fails with E0308 again", "e0308", "E0308"),
        ("release v0.6.0 is out", "0.6.0", "0.6.0"),
        ("at the Café today", "cafe", "Café"),
        ("at the cafe today", "CAFÉ", "cafe"),
        ("at the cafe\u0301 today", "café", "cafe"),
        ("修复数据库连接超时的问题", "数据库", "数据库"),
        ("修复数据库连接超时的问题", "库", "库"),
        ("データベースの接続を直す", "接続", "接続"),
        ("데이터베이스를 고쳤다", "데이터베이스", "데이터베이스"),
        ("Ошибка соединения", "ошибка", "Ошибка"),
        ("port it to C++ soon", "c++", "C++"),
        ("ship it 🚀", "🚀", "🚀"),
        ("on kubernetes now", "kuber", "kubernetes"),
        ("is it “flaky”?", "flaky?", "flaky"),
    ],
)
def test_a_word_is_found_in_any_form_and_marked(store, text, word, shown):
    say(store, "other", "nothing of the kind")
    say(store, "s", "hello", text)
    (found,) = store.find([word])
    assert (str(found.ref), " ".join(marked(found))) == ("s:2", shown)


def test_words_need_not_all_be_there_and_more_of_them_rank_higher(store):
    say(store, "one", "the login page is slow")
    say(store, "all", "hello", "hello", "the login test is flaky", "it has a timeout")
    say(store, "none", "paint the shed")
    assert refs(store, "timeouts", "flaky", "login", "zebra") == ["all:3", "one:1"]


def test_a_title_outranks_a_prompt_and_that_a_reply(store):
    say(store, "reply", "hello there", "drop redis")
    say(store, "prompt", "drop redis", "hello there")
    say(store, "title", "hello there", "drop redis", title="Dropping redis")
    say(store, "name", "hello", name="memcached")
    assert refs(store, "redis") == ["title:2", "prompt:1", "reply:2"] and refs(store, "memcached") == ["name:1"]


def test_a_phrase_comes_first_and_its_words_after(store):
    say(store, "words", "refused connection, refused connection")
    say(store, "phrase", "the connection", output="curl: Connection refused")
    assert refs(store, "connection refused") == ["phrase:3", "words:1"]
    assert refs(store, "connection", "refused")[0] == "words:1"


@pytest.mark.parametrize("word", ["ECONNRESET", "ERR_CONN_RESET", "lib/net/conn.rs", "9f86d081", "连接超时", "oom"])
def test_a_word_that_is_only_in_tool_output_is_found_before_its_parts(store, word):
    for number in range(30):
        say(store, f"parts{number}", "err reset conn" if number < 3 else "net lib room", output="a room")
    say(store, "s", "build it", output=f"one\nfailed: {word} there\nthree")
    found = store.find([word])[0]
    assert (str(found.ref), found.snippet, marked(found)) == ("s:3", f"failed: {word} there", [word])


def test_a_plain_word_in_tool_output_ranks_below_one_in_a_conversation(store):
    say(store, "said", "hello", "a reply on many things, of which the homebrew tap is one")
    say(store, "printed", "hello", output="homebrew")
    assert refs(store, "homebrew") == ["said:2", "printed:3"]


def test_a_store_at_a_url_gives_the_same_answer(store):
    say(store, "s", "drop redis", output="ECONNRESET")
    words = ["redis", "ECONNRESET"]
    assert Store(f"file://{store.path}").find(words) == store.find(words) != []


def test_the_snippet_is_where_the_words_stand_together(store):
    say(store, "s", "cache " + "filler " * 200 + "the cache was\ninvalidated twice " + "filler " * 200)
    (found,) = store.find(["cache", "invalidation"])
    assert marked(found) == ["cache", "invalidated"] and len(found.snippet) <= 162


def test_forks_and_subagents_share_one_line(store):
    say(store, "root", "migrate the schema", "done")
    for number in range(20):
        say(store, f"sub{number}", "look at the schema" + " widgets" * (number == 7), parent_session="root")
    fork = store.fork(store.fork("root"))
    with store.resume(fork) as session:
        session.append("user", "now the gadgets")
    say(store, "other", "hello", "a long reply that is about much besides a schema")
    assert refs(store, "schema") == ["root:1", "other:2"]
    assert refs(store, "schema", "widgets")[0] == "sub7:1" and refs(store, "schema", "gadgets")[0] == f"{fork}:3"


def test_refs_filters_and_the_limit_narrow_it(store):
    say(store, "old", "redis", "more on redis", time=1000, source="codex")
    say(store, "new", "redis", time=10**12)
    assert [str(found.ref) for found in store.find("redis", ["old:2"])] == ["old:2"]
    assert refs(store, "redis", where=Filter(source="codex")) == refs(store, "redis", exclude=["new"]) == ["old:1"]
    assert refs(store, "redis", where=Filter(since="2000-01-01")) == ["new:1"]
    assert len(refs(store, "redis", limit=1)) == 1 and refs(store, "redis", limit=0) == []


def test_the_answer_is_the_same_with_whole_stale_or_no_digests_and_while_live(tmp_path, monkeypatch):
    rng = random.Random(1)
    words = [f"{stem}{ending}" for stem in ("pack", "push", "walk", "fetch", "clean") for ending in ("", "ed", "ing")]
    texts = [[" ".join(rng.choices(words, k=rng.randrange(1, 400))) for _ in range(12)] for _ in range(6)]

    def answer(folder, first, closing=True):
        store, sessions = Store(tmp_path / folder), []
        for number, said in enumerate(texts):
            say(store, f"s{number}", *said[:first], time=number)
            sessions.append(store.resume(f"s{number}"))
            for index, text in enumerate(said[first:], first):
                sessions[-1].append(("user", "assistant")[index % 2], text, time=number)
            if closing:
                sessions[-1].close()
        found = store.find(["packs", "walking"])
        for session in sessions:
            session.close()
        return found

    whole = answer("whole", 12)
    assert len(whole) == 6 and whole == answer("stale", 11) == answer("renewed", 2) == answer("live", 4, False)
    for name in list(digests.BUILDERS):
        monkeypatch.delitem(digests.BUILDERS, name)
    assert answer("none", 12) == whole


def test_a_file_of_format_1_is_ranked(store):
    shutil.copy(Path(__file__).parent.parent / "storage/golden/v1.smith", store.path)
    assert [found.session for found in store.find(["open", "line"])] == ["v1"]


def test_only_the_best_sessions_are_read():
    store = Store("/store", disk=(disk := SimulatedDisk()))
    for number in range(40):
        say(store, f"s{number}", "deploy the thing" + " deploy" * number, output="noise " * 50_000)
    disk.bytes_read = 0
    assert refs(store, "deploying")[0] == "s39:1"
    assert disk.bytes_read < 40 * 25_000


def test_stop_words_alone_are_a_phrase_and_no_words_or_too_many_are_refused(store):
    say(store, "s", "to be or what")
    say(store, "other", "or be to")
    assert refs(store, "to", "be") == ["s:1"]
    for words, cause in ([], "some words"), ([" ", ""], "some words"), (["word"] * 2000, "limit of 4000"):
        with pytest.raises(InputError, match=cause):
            store.find(words)


def test_damage_is_reported_once_and_the_rest_is_ranked(store):
    say(store, "good", "redis")
    say(store, "hurt", "redis precious", "redis again")
    path = Path(store.catalog.path_of("hurt"))
    path.write_bytes(path.read_bytes().replace(b"precious", b"PRECIOUS", 1))
    Path(store.catalog.path_of("junk")).write_bytes(b"junk" * 100)
    errors = []
    assert sorted(refs(store, "redis", on_error=errors.append)) == ["good:1", "hurt:2"]
    assert sorted(str(error)[:4] for error in errors) == ["hurt", "junk"]
