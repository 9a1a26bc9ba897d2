"""Where in a line the matches of a search are, for marking them."""

from ..search.matcher import Matcher

_MARKS_PER_LINE = 200


def matches_in_line(matcher: Matcher, line: str) -> list[range]:
    marks: list[range] = []
    at = 0
    while len(marks) < _MARKS_PER_LINE:
        rest = line[at:].encode()
        # Past the first match a character of context keeps ^ and \b honest. A literal needs none.
        context = line[at - 1].encode() if at and not matcher.is_exact else b""
        if not (found := matcher.find(context + rest, cut_before=bool(context))):
            break
        start, stop = (at + len(rest[: edge - len(context)].decode(errors="ignore")) for edge in found)
        marks.append(range(start, stop))
        if (at := max(stop, start + 1)) >= len(line):
            break
    return marks
