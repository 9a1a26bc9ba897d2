"""smith-fork: copy a branch into a new session; salvage or scrub a whole one."""

from __future__ import annotations

from ..core.errors import DamageError, InputError, SmithError
from ..core.refs import typed_name
from . import inputs
from .console import Console
from .flags import Arguments, Command, Flag
from .runner import run

COMMAND = Command(
    "smith-fork",
    "copy a branch into a new session",
    ["[OPTION...] [REF...]", "--salvage SESSION", "--scrub FILE --replace SESSION..."],
    [
        Flag("--before", "stop just short of the entry"),
        Flag("--name", "name the copy", "NAME", parse=typed_name),
        Flag("--salvage", "keep every intact entry of a damaged session, and list the gaps"),
        Flag("--scrub", "also mask the strings listed in FILE, one to a line", "FILE"),
        Flag("--replace", "with --scrub: rewrite the sessions themselves"),
    ],
)


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--before", "--salvage", "--replace")
    inputs.at_most_one(arguments, "--name", "--replace")
    if arguments.replace and arguments.scrub is None:
        raise InputError("--replace needs --scrub FILE")
    secrets = () if arguments.scrub is None else inputs.listed_strings(arguments.scrub)
    given = inputs.given_refs(inputs.operands_or_stdin(arguments, COMMAND.name), console) or ()
    whole = arguments.salvage or arguments.replace
    refs = dict.fromkeys(ref.session if whole else ref for ref in given)
    if not refs and not console.status:
        raise InputError("no ref was given on stdin")
    store = inputs.open_store(arguments, console)
    for ref in refs:
        try:
            if arguments.replace:
                id = store.scrub(ref, secrets)
            elif arguments.salvage:
                id = store.salvage(ref, name=arguments.name, scrub=secrets, on_gap=lambda gap: console.say(str(gap)))
            else:
                id = store.fork(ref, before=arguments.before, name=arguments.name, scrub=secrets)
        except SmithError as error:
            if isinstance(error, DamageError) and not whole:
                error = error.advising("--salvage copies what is intact")
            console.report(error)
        else:
            console.line(id)
            console.flush()


def main() -> None:
    run(COMMAND, execute)
