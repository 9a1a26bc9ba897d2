"""Putting a value changes only that value, and deleting it gives back the very text."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib.setup.json_document import CommentedJsonDocument, JsonDocument
from smithlib.setup.toml_document import TomlDocument

SERVER = {"command": 'a "b" \\ é // c', "args": ["x", "y"], "env": {"K": "v"}}
NEWLINES = st.sampled_from(["\n", "\r\n"])
GAPS = st.lists(st.sampled_from([" ", "\t", "\n", "\n    ", ' // a, "b}\n', "/* ,] // */"]), max_size=3).map("".join)
SCALARS = st.sampled_from(["1.50", "1e400", "null", '"http://x/*"', '"\\",}"', '"\\u00e9\u2028"', "[]", "{}"])


@st.composite
def containers(draw, brackets, values=SCALARS):
    labels = [f'"k{n}"{draw(GAPS)}:' * (brackets == "{}") for n in range(draw(st.integers(0, 3)))]
    items = ",".join(f"{draw(GAPS)}{label}{draw(values)}{draw(GAPS)}" for label in labels)
    return f"{brackets[0]}{items}{',' * (bool(items) and draw(st.booleans()))}{draw(GAPS)}{brackets[1]}"


@given(GAPS, containers("{}"), containers("[]", containers("{}")), NEWLINES)
def test_json_with_any_layout_comes_back_exactly(gap, members, elements, newline):
    text = f'{gap}{{"object":{members},{gap}"list":{elements}}}{gap}'.replace("\n", newline)
    document = CommentedJsonDocument(text)
    expected = document.value()
    places = [("object", "smith"), ("list", len(expected["list"])), ("smith",)]
    for keys in places:
        document.put(keys, SERVER)
    expected["object"]["smith"] = expected["smith"] = SERVER
    expected["list"].append(SERVER)
    assert document.value() == expected
    assert document.text.count("\n") == document.text.count(newline) or "\n" not in text
    for keys in places:
        document.delete(keys)
    assert document.text == text


@given(containers("{}"), st.integers(0, 2))
def test_deleting_any_member_keeps_the_others(text, index):
    document = CommentedJsonDocument(text)
    expected = document.value()
    if (key := f"k{index}") in expected:
        document.delete((key,))
        del expected[key]
        assert document.value() == expected


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_json_gets_the_indentation_that_it_has(indent):
    document = JsonDocument(json.dumps({"a": {}, "b": [1]}, indent=indent))
    document.put(("a", "smith"), SERVER)
    document.put(("b", 1), SERVER)
    document.put(("b", 1, "args"), ["z"])
    expected = {"a": {"smith": SERVER}, "b": [1, SERVER | {"args": ["z"]}]}
    assert document.text == json.dumps(expected, indent=indent, ensure_ascii=False)


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet", "// nothing yet\r\n"])
def test_json_that_holds_nothing_can_be_given_an_object(text):
    document = CommentedJsonDocument(text)
    document.put((), {})
    assert document.value() == {}
    document.delete(())
    assert document.text == text


TOP = [
    "model = 'x' # why",
    "",
    "# a comment",
    'text = """\n[mcp_servers.smith]\nnotify = 1\n"""',
    "list = [\n  [1],\n]",
]
SERVERS = ["", "mcp_servers = {}", "mcp_servers = { a = { b = 1 } } # all", "mcp_servers.a.b = 1"]
TABLES = ["[[many]]\nx = 1", "\n# about it\n[tui]\nnotify = true", '[projects."/a.b"]', "[[many]]", "\n"]
SERVER_TABLES = ["[mcp_servers]", "[ mcp_servers . 'c' ] # c\nd = 1", "[mcp_servers.smithy]"]


@st.composite
def tomls(draw):
    servers = draw(st.sampled_from(SERVERS))
    tables = draw(st.lists(st.sampled_from(TABLES + SERVER_TABLES * (not servers)), unique=True))
    lines = [*draw(st.lists(st.sampled_from(TOP), unique=True)), *filter(None, [servers]), *tables]
    return ("\n".join(lines) + draw(st.sampled_from(["", "\n"]))).replace("\n", draw(NEWLINES))


@given(tomls())
def test_toml_with_any_layout_comes_back_exactly(text):
    document, expected = TomlDocument(text), tomllib.loads(text)
    for server in {"command": "old"}, SERVER:
        document.put(("notify",), ["a"])
        document.put(("mcp_servers", "smith"), server)
    expected["notify"] = ["a"]
    expected.setdefault("mcp_servers", {})["smith"] = SERVER
    assert tomllib.loads(document.text) == expected
    document.delete(("mcp_servers", "smith"))
    document.delete(("notify",))
    assert document.text == text


def test_a_toml_table_goes_with_its_subtables_but_not_with_the_comment_after_it():
    document = TomlDocument("a = 1\n\n[m.smith]\nb = 1\n\n[m.smith.env]\nc = 1\n\n# mine\n[z]\n")
    document.delete(("m", "smith"))
    assert document.text == "a = 1\n\n# mine\n[z]\n"
