"""The HTML page: whole, without a script or a request, and with recorded text as text."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib import Image, Text, Thinking, ToolCall, ToolResult
from smithlib.render.page import HtmlRenderer
from tests.render.entries import EASILY_LOST, Given, hostile, rendered

VOID = {"br", "hr", "img", "meta"}
ALLOWED = {
    *("section", "div", "details", "summary", "b", "span", "blockquote", "p", "pre", "code", "em", "strong", "s", "a"),
    *("ul", "ol", "li", "hr", "br", "table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"),
}


class Page(HTMLParser):
    """Its tags, which must nest, and each piece of text with the tags around it."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.open, self.texts = [], [], {}
        self.feed(source)
        assert not self.open

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.open += [tag] * (tag not in VOID)

    def handle_endtag(self, tag):
        assert tag in VOID or self.open.pop() == tag

    def handle_data(self, text):
        self.texts.setdefault(text.strip(), []).append(" ".join(self.open))

    def handle_comment(self, _):
        raise AssertionError("a comment")


@given(hostile, hostile, st.sampled_from([0, 10**9]))
def test_recorded_text_cannot_break_out(first, second, size):
    source = rendered(
        HtmlRenderer(),
        Given("user", Text(first + "x"), Image(second, b""), size=size),
        Given("assistant", Text(first), Thinking(second), ToolCall("c", first, {"command": second}), size=size),
        Given("assistant", ToolCall("d", "edit", {"path": first, "old_string": first, "new_string": second})),
        Given("tool", ToolResult("c", first, True), Image("image/svg+xml", b"<svg/>"), size=size),
    )
    tags = Page(source).tags
    assert {tag for tag, _ in tags} <= ALLOWED and [tag for tag, _ in tags].count("section") == 4
    assert {name for _, attributes in tags for name in attributes} <= {"class", "id", "href", "open", "style", "start"}
    assert not any(attributes.get("href", "").startswith("javascript") for _, attributes in tags)
    assert "\x1b" not in source


@pytest.mark.parametrize("text", EASILY_LOST)
def test_markdown_hides_nothing(text):
    assert "word" in "".join(Page(rendered(HtmlRenderer(), Given("assistant", Text(text)))).texts)


def test_a_session_is_one_page_with_a_title_and_folds(fix, sh):
    page = Page(sh("smith-cat --format html s").stdout)
    assert page.texts["Due dates <b>"] == ["html head title", "html body header h1"]
    assert page.texts["due date"] == ["html body section div p strong"]
    assert page.texts["+day = last"] == ["html body section details pre span"]
    assert [text for text, (place, *_) in page.texts.items() if "line 20" in text and "details pre" in place]
    assert "a reminder" not in page.texts and "[document: application/pdf, 4 bytes]" in page.texts
    assert [attributes["src"] for _, attributes in page.tags if "src" in attributes] == ["data:image/png;base64,cG5n"]
    assert any("default-src 'none'" in attributes.get("content", "") for _, attributes in page.tags)


def test_many_sessions_make_one_page_even_if_the_first_is_missing(store, sh):
    for number in range(20):
        with store.create(f"name {number}") as session:
            session.append("user", "words")
    page = Page(sh("(echo absent; smith-ls --ids) | smith-cat --format html", status=2).stdout)
    tags = [tag for tag, _ in page.tags]
    assert (tags.count("html"), tags.count("title"), tags.count("h1")) == (1, 1, 20)
