"""A command's table of flags, and the parser that it drives.

Help, man pages and completions come from the same table. argparse is not used because loading it
takes longer than most read commands do.
"""

from __future__ import annotations

from ..core.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


class Flag:
    """`names` is like "-n --limit". A flag with a `value` takes one, passed through `parse`.

    One that may `repeat` gives a list, and with `commas` each value is a list too. A value that may be left out is
    then `implied`. The value's name also picks its completion: DIR, FILE, PATH, SESSION and REF are known.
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
        commas: bool = False,
        implied: str | None = None,
        default: Any = None,
    ) -> None:
        self.names = names.split()
        self.help = help
        self.value = value
        self.parse = parse
        self.choices = choices
        self.repeat = repeat or commas
        self.commas = commas
        self.implied = implied
        self.default = default
        self.attribute = self.names[-1].lstrip("-").replace("-", "_")

    @property
    def label(self) -> str:
        value = self.value if self.implied is None else f"[{self.value}]"
        return f"{', '.join(self.names)} {value}".rstrip()

    def values_in(self, text: str) -> list[Any]:
        parts = [part.strip() for part in text.split(",") if part.strip()] if self.commas else [text]
        if not parts:
            raise InputError("the list is empty")
        return [one_of(self.choices, part) if self.choices else self.parse(part) for part in parts]


class Arguments:
    """One attribute per flag, named after its last name. `rest` is what followed `--`, if it was given."""

    operands: list[str]
    rest: list[str] | None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


_STORE_FLAG = Flag(
    "--dir", "a folder of the store (default: $SMITH_DIR, else $XDG_DATA_HOME/smith)", "DIR", repeat=True
)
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
        given: dict[Flag, str] = {}
        words = list(argv)[::-1]  # a stack, so that a flag can look at the next word
        while words:
            word = words.pop()
            if word == "--" and self.keeps_rest:
                arguments.rest, words = words[::-1], []
            elif word == "--":
                arguments.operands += words[::-1]
                break
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self._take(arguments, name, value if equals else None, words, given)
            elif word.startswith("-") and word[1:2].strip():  # "- an item" is text
                for end, letter in enumerate(word[1:], 2):
                    takes_value = self._flag("-" + letter).value
                    self._take(arguments, "-" + letter, (takes_value and word[end:]) or None, words, given)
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

    def _take(
        self, arguments: Arguments, name: str, text: str | None, words: list[str], given: dict[Flag, str]
    ) -> None:
        flag = self._flag(name)
        if not flag.value:
            if text is not None:
                raise InputError(f"{name} takes no value")
            setattr(arguments, flag.attribute, True)
            return
        if text is None:
            is_left_out = not words or (flag.implied is not None and words[-1].startswith("-") and words[-1] != "-")
            text = flag.implied if is_left_out else words.pop()
        if text is None:
            raise InputError(f"{name} needs a value: {flag.label}")
        try:
            values = flag.values_in(text)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if flag.repeat:
            getattr(arguments, flag.attribute).extend(values)
        elif given.setdefault(flag, text) != text and values[0] != getattr(arguments, flag.attribute):
            raise InputError(f"{name} takes one value, and was given both {given[flag]!r} and {text!r}")
        else:
            setattr(arguments, flag.attribute, values[0])


def one_of(choices: Sequence[str], text: str) -> str:
    if (choice := text.strip().lower()) not in choices:
        raise InputError(f"{text!r} is not one of {', '.join(choices)}")
    return choice


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"{text!r} is not a whole number")
    return int(text)


def byte_count(text: str) -> int:
    """A number of bytes, which may end in k or M, for thousands and millions."""
    digits = text.strip().lower().removesuffix("b")
    scale = {"k": 1000, "m": 1_000_000}.get(digits[-1:], 1)
    return count(digits[:-1] if scale > 1 else digits) * scale
