"""smith-run --observe: watch a session without being able to change it."""

from ..observer import observe
from ..store.api import Store
from .console import Console
from .flags import Arguments


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    return observe(store, arguments.observe)
