"""A command's table of flags, and the parser that it drives.

Help, man pages and completions come from the same table. argparse is not used because loading it
takes longer than most read commands do.
"""

from __future__ import annotations

from ..core.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any


class Flag:
    """`names` is like "-n --limit". A flag with a `value` takes one, passed through `parse`.

    The value's name also picks its completion: DIR, FILE, PATH, SESSION and REF are known.
    """

    def __init__(
        self,
        names: str,
        help: str,
        value: str = "",
        *,
        parse: Callable[[str], Any] = str,
        choices: Sequence[str] = (),
        repeat: bool = False,
        default: Any = None,
    ) -> None:
        self.names = names.split()
        self.help = help
        self.value = value
        self.parse = parse
        self.choices = choices
        self.repeat = repeat
        self.default = default
        self.attribute = self.names[-1].lstrip("-").replace("-", "_")

    @property
    def label(self) -> str:
        return f"{', '.join(self.names)} {self.value}".rstrip()


class Arguments:
    """One attribute per flag, named after its last name. `rest` is what followed `--`, if it was given."""

    operands: list[str]
    rest: list[str] | None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


_STORE_FLAG = Flag("--dir", "the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)", "DIR")
_COMMON_FLAGS = (
    Flag("-h --help", "show the usage and exit"),
    Flag("--version", "show the version and exit"),
)


class Command:
    """`operand` names what operands complete to. With `keeps_rest`, what follows `--` is no operand."""

    def __init__(
        self,
        name: str,
        summary: str,
        usage: Sequence[str],
        flags: Sequence[Flag],
        *,
        operand: str = "REF",
        keeps_rest: bool = False,
        uses_store: bool = True,
    ) -> None:
        self.name = name
        self.summary = summary
        self.usage = usage
        self.flags = (*flags, *[_STORE_FLAG] * uses_store, *_COMMON_FLAGS)
        self.operand = operand
        self.keeps_rest = keeps_rest

    def help(self) -> str:
        width = max(len(flag.label) for flag in self.flags)
        usage = "\n       ".join(f"{self.name} {form}" for form in self.usage)
        flags = "".join(f"  {flag.label:{width}}  {flag.help}\n" for flag in self.flags)
        return f"{self.name}: {self.summary}\n\nusage: {usage}\n\n{flags}\nMore in: man {self.name}\n"

    def parse(self, argv: Sequence[str]) -> Arguments:
        arguments = Arguments()
        arguments.operands, arguments.rest = [], None
        for flag in self.flags:
            unset = [] if flag.repeat else flag.default if flag.value else False
            setattr(arguments, flag.attribute, unset)
        words = iter(argv)
        for word in words:
            if word == "--" and self.keeps_rest:
                arguments.rest = list(words)
            elif word == "--":
                arguments.operands += words
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self._take(arguments, name, value if equals else None, words)
            elif word.startswith("-") and word[1:2].strip():  # "- an item" is text
                for end, letter in enumerate(word[1:], 2):
                    takes_value = self._flag("-" + letter).value
                    self._take(arguments, "-" + letter, (takes_value and word[end:]) or None, words)
                    if takes_value:
                        break
            else:
                arguments.operands.append(word)
        return arguments

    def _flag(self, name: str) -> Flag:
        for flag in self.flags:
            if name in flag.names:
                return flag
        raise InputError(f"unknown option {name} (see {self.name} --help)")

    def _take(self, arguments: Arguments, name: str, text: str | None, words: Iterator[str]) -> None:
        flag = self._flag(name)
        if not flag.value:
            if text is not None:
                raise InputError(f"{name} takes no value")
            setattr(arguments, flag.attribute, True)
            return
        if text is None and (text := next(words, None)) is None:
            raise InputError(f"{name} needs a value: {flag.label}")
        try:
            value = one_of(flag.choices, text) if flag.choices and flag.parse is str else flag.parse(text)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if flag.repeat:
            getattr(arguments, flag.attribute).append(value)
        else:
            setattr(arguments, flag.attribute, value)


def one_of(choices: Sequence[str], text: str) -> str:
    if (choice := text.strip().lower()) not in choices:
        raise InputError(f"{text!r} is not one of {', '.join(choices)}")
    return choice


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"{text!r} is not a whole number")
    return int(text)
