"""The rules that keep the design visible: storage's interface, and what the read commands load."""

import ast
import subprocess
import sys

import pytest

from smithlib import storage
from smithlib.formats.registry import TOOLS
from smithlib.store.filters import SOURCES
from tests.conftest import ROOT

STORAGE = ROOT / "smithlib" / "storage"
OUTSIDE = [path for path in (ROOT / "smithlib").rglob("*.py") if STORAGE not in path.parents]
# The attributes of readers, writers and entries that stand for a layout.
INSIDES = {"log", "transaction", "text_start", "image_offsets"}
INSIDES_BY_OWNER = {"reader": {"index", "state", "keys"}, "entry": {"flags", "body", "offset", "parts"}}
SLOW_TO_LOAD = {"argparse", "collections", "dataclasses", "enum", "functools", "re", "typing"}


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("storage"):
            exported = node.module == "storage" and all(name.name in storage._MODULES for name in node.names)
            yield from () if exported else [ast.unparse(node)]
        elif isinstance(node, ast.Attribute) and (owner := ast.unparse(node.value)) != "math":
            hidden = INSIDES.union(*(names for end, names in INSIDES_BY_OWNER.items() if owner.endswith(end)))
            yield from [ast.unparse(node)] if node.attr in hidden else ()


def test_only_storage_knows_its_insides():
    assert len([*trespasses("from ..storage import layout\nfrom ..storage.log import Log\nself.reader.state")]) == 3
    found = {str(path.relative_to(ROOT)): [*trespasses(path.read_text())] for path in OUTSIDE}
    assert {path: names for path, names in found.items() if names} == {}


def test_the_stub_lists_what_storage_exports():
    stub = ast.parse((STORAGE / "__init__.pyi").read_text())
    assert {name.name: node.module for node in stub.body for name in node.names} == storage._MODULES
    assert all(getattr(storage, name) is not None for name in storage._MODULES)


@pytest.mark.parametrize("command", ["ls", "grep hello", "find hello", "cat s", "verify"])
def test_a_read_command_loads_no_writer_and_nothing_slow(store, command):
    with store.create(id="s") as session:
        session.append("user", "hello")
    name, *arguments = command.split()

    def loaded(program):
        done = subprocess.run([sys.executable, "-X", "importtime", "-c", program, *arguments], capture_output=True)
        assert done.returncode == 0, done.stderr
        return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}

    modules = loaded(f"from smithlib.cli.{name} import main; main()") - loaded("pass")
    assert "smithlib.cli.runner" in modules
    assert not modules & {*SLOW_TO_LOAD, "smithlib.masking", "smithlib.storage.writer", "cbor2"}


def test_every_imported_tool_can_be_filtered_by():
    assert {tool.name for tool in TOOLS} <= set(SOURCES)
