"""Whatever was recorded, a Markdown parser finds only the structure that smith gave it."""

import html
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from smithlib.core.model import Image, Text, Thinking, ToolCall, ToolResult
from smithlib.render.cutting import cut
from smithlib.render.markdown import MarkdownRenderer
from tests.render.entries import Given, hostile, rendered

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PROSE_TAGS = {
    *("blockquote", "p", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li", "hr", "br"),
    *("table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"),
}


def markdown(*given):
    return rendered(MarkdownRenderer(), *given)


class Outline(HTMLParser):
    """The tags of a page, each with the number of quotations and folds around it."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.depth, self.references = [], 0, {}
        self.feed(PARSER.render(source, self.references))

    def handle_starttag(self, tag, _):
        self.tags.append((tag, self.depth))
        self.depth += tag in ("blockquote", "details")

    def handle_endtag(self, tag):
        self.depth -= tag in ("blockquote", "details")

    def handle_comment(self, _):
        self.tags.append(("comment", self.depth))

    handle_pi = handle_comment


@given(hostile, hostile, st.sampled_from([0, 10**9]))
def test_recorded_text_cannot_break_out(first, second, size):
    source = markdown(
        Given("user", Text(first), Text(second + "x"), size=size),
        Given("assistant", ToolCall("c", first, {"command": second, first: [second]}), size=size),
        Given("tool", ToolResult("c", first), Image(second, b""), size=size),
        Given("assistant", Thinking(second + "x"), size=size),
        Given("user", Text("the end")),
    )
    page = Outline(source)
    assert {tag for tag, _ in page.tags} <= PROSE_TAGS | {"details", "summary"}
    assert [tag for tag, depth in page.tags if not depth and tag in ("h3", "details")] == ["h3", *["details"] * 3, "h3"]
    assert [tag for tag, _ in page.tags].count("summary") == 3
    assert page.depth == 0 and not page.references.get("references")
    assert page.tags[-2:] == [("blockquote", 0), ("p", 1)]
    assert "\x1b" not in source


@pytest.mark.parametrize(
    "text",
    [
        "a|b\n-|-\n`x|<img src=//x>`|",
        "[a](`) <img src=//x> (`)",
        "- ```\n<img src=//x>\n```",
        "- a\n  ```\n<img src=//x>\n  ```",
        "```\n    ```\n```\n<img src=//x>\n```",
        "!\x1b[0m[a](//x)",
        "\\`<img src=//x>`",
    ],
)
def test_what_only_looks_like_code_stays_inert(text):
    assert "<img" not in PARSER.render(markdown(Given("user", Text(text))))


def test_prose_reads_as_prose():
    text = "Use **bold**, `Vec<T>` and [docs](https://example.org).\n\n1. One\n   ```py\n   a < b\n   ```\n2. Two"
    page = PARSER.render(markdown(Given("assistant", Text(text))))
    assert '<strong>bold</strong>, <code>Vec&lt;T&gt;</code> and <a href="https://example.org">docs</a>' in page
    assert '<code class="language-py">a &lt; b\n</code>' in page
    assert "<li>Two</li>" in page


@pytest.mark.parametrize("text", ["plain <b>", "```\n````\n~~~", "`" * 500 + "\nx"])
@pytest.mark.parametrize("size", [0, 10**9])
def test_tool_output_is_folded_and_exact(text, size):
    source = markdown(Given("tool", ToolResult("c", text, True), size=size))
    assert source.startswith("<details><summary>← error")
    assert [token.content for token in PARSER.parse(source) if token.tag == "code"] == [text + "\n"]


def test_a_cut_is_marked_with_its_ref():
    page = PARSER.render(markdown(cut(Given("user", Text("0123456789"), size=10), 4)))
    assert "<p>0123</p>" in page and "smith-cat s:1" in page


def test_the_command_streams_a_large_entry(store, sh):
    with store.create("big") as session:
        session.append("output", "```\n</details>\n" * 200_000)
    source = sh("smith-cat --format markdown big").stdout
    assert source.count("\n    </details>") == 200_000 and source.count("\n</details>") == 1


def test_indented_code_keeps_its_characters():
    page = PARSER.render(
        markdown(Given("assistant", Text("Try:\n\n    if a<b:\n\n        pass\n\n- item\nlazy\n\n    more")))
    )
    assert "<code>if a&lt;b:\n\n    pass\n</code>" in page and "<p>more</p>" in page


def test_a_heading_ends_a_list_before_indented_code():
    assert "<code>a &lt; b" in PARSER.render(markdown(Given("assistant", Text("- a\n## Usage\n\n    a < b"))))


def test_a_session_has_a_title_and_diffs_and_no_injected_text(fix, sh):
    page = PARSER.render(sh("smith-cat --format markdown s").stdout)
    assert page.startswith("<h1>Due dates &lt;b&gt;</h1>\n<p>app · claude · 1970-01-02 00:00 · s</p>")
    assert '<code class="language-diff"> a = 1\n-day = 31\n+day = last\n' in page and "a reminder" not in page


@pytest.mark.parametrize("label", ["![a](//x) *b* #", "1. <img src=//x>", "- `a` &amp; \\"])
def test_a_title_and_a_project_are_only_text(store, label):
    store.create(label, id="s", cwd=f"/work/{label.replace('/', '').replace(chr(92), '')}").close()
    source = store.read("s", format="markdown")
    assert [tag for tag, _ in Outline(source).tags] == ["h1", "p"]
    assert html.unescape(PARSER.render(source)).startswith(f"<h1>{label}</h1>")
