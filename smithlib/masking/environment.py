"""The secrets in a process's environment."""

import os
from collections.abc import Iterator, Mapping

from .rules.addresses import url_password
from .rules.names import Kind, kind_of
from .rules.values import Evidence, is_distinctive, is_secret
from .spans import decode, encode


def environment_secrets(environ: Mapping[str, str]) -> Iterator[str]:
    """Yield the values to mask wherever they appear, which rules out short ones, plain words and real paths."""
    for name, text in environ.items():
        kind = kind_of(encode(name))
        if (kind is None and "@" not in text) or (os.path.isabs(text) and os.path.exists(text)):
            continue
        values = [value := encode(text.strip())]
        if b"://" in value:
            found = url_password(value, value.find(b"://"))
            values = [value[each.span.start : each.span.end] for each in found if each.is_secret]
        elif kind is None or (kind is Kind.HINT and not is_secret(value, kind, Evidence.CERTAIN, True)):
            continue
        yield from (decode(value) for value in values if is_distinctive(value))
