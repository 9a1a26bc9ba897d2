"""smith-verify: check every stored byte."""

from __future__ import annotations

from . import inputs
from .flags import Command, Flag
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.audit import Finding
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-verify",
    "check every byte of sessions",
    ["[OPTION...] [REF...]"],
    [
        Flag("--deep", "also decode every payload, and rebuild the indexes to compare them"),
        Flag("--secrets", "look for the strings listed in FILE, one to a line, in every stored byte", "FILE"),
        *inputs.FILTER_FLAGS,
        Flag("-v --verbose", "also mention healthy sessions and unfinished writes"),
        Flag("--json", "print one JSON object for each finding"),
    ],
)


def _line(finding: Finding) -> str:
    from ..render.safe import one_line

    fields = [finding.session]
    if finding.bytes:
        fields.append("bytes {}-{}".format(*finding.bytes))
    if finding.entries:
        first, last = finding.entries
        fields.append(f"entry {first}" if first == last else f"entries {first}-{last}")
    elif finding.level == "damage" and not finding.is_cut:
        fields.append("no entry known to be lost")
    fields.append(one_line(finding.problem) + (f"; run: {finding.command}" if finding.command else ""))
    return "  ".join(fields)


def execute(arguments: Arguments, console: Console) -> int:
    findings = inputs.open_store(arguments, console).verify(
        inputs.given_refs(arguments.operands, console),
        where=inputs.chosen_filter(arguments),
        deep=arguments.deep,
        secrets=() if arguments.secrets is None else inputs.listed_strings(arguments.secrets),
        notes=arguments.verbose,
        on_error=console.report,
    )
    for finding in findings:
        if arguments.json:
            from ..render.jsonline import json_line

            console.write(json_line(finding.to_json()))
        else:
            console.line(_line(finding))
    return int(any(finding.level != "note" for finding in findings))


def main() -> None:
    run(COMMAND, execute)
