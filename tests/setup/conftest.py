"""A PATH that holds smith and stand-ins, so that no test reaches a real agent or service manager."""

import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch, environment):
    (folder := tmp_path / "programs").mkdir()
    for name in "bash", "dirname", "readlink":
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{Path(sys.executable).parent}")
    return folder


@pytest.fixture
def stand_in(programs):
    """Put a program on the PATH that ends with `script`. Gives a function that lists its calls so far."""

    def install(name, script=""):
        log = programs / f"{name}.log"
        log.touch()
        (programs / name).write_text(f'#!/bin/sh\necho "$*" >> "$0.log"\n{script}\n')
        (programs / name).chmod(0o755)
        return lambda: log.read_text().splitlines()

    return install


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def save(home):
    def write(name, content):
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def snapshot(home):
    """Everything in the home folder: each path's mode, and a file's bytes."""
    return lambda: {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in home.rglob("*")}


@pytest.fixture
def awkward(tmp_path):
    """A folder whose name needs every kind of quoting."""
    (folder := tmp_path / "a=b 'c' \"$HOME\" ${HOME} {env:HOME} `d` 5% \\% é;").mkdir()
    return folder
