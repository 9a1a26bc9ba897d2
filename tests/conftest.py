"""Every test gets a private home and store, and the installed commands on its PATH."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from smithlib import Store
from tests.isolation import use_scratch_key_and_cache

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT.parent / "shared" / "samples"
# `make soak` raises this to run the same tests for longer.
EFFORT = int(os.environ.get("SMITH_TEST_EFFORT", "1"))
# The variables that could lead a test to real sessions, keys or accounts.
SETTINGS = ("SMITH_", "XDG_", "ANTHROPIC_", "OPENAI_", "AWS_", "CLAUDE_", "CODEX_", "PI_", "GEMINI_")
SETTINGS += ("OPENCODE_", "COPILOT_", "CURSOR_", "QWEN_", "FACTORY_")

settings.register_profile(
    "smith",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100 * EFFORT,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("smith")
use_scratch_key_and_cache()  # for what modules and their shared fixtures make, before any test has its own


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(SETTINGS):
            monkeypatch.delenv(name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SMITH_DIR", str(tmp_path / "store"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SMITH_KEY_FILE", str(tmp_path / "keys" / "key"))
    monkeypatch.setenv("PAGER", "cat")
    monkeypatch.setenv("TZ", "UTC")


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir(mode=0o700, exist_ok=True)
    return Store(tmp_path / "store")


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the sample transcripts are absent")
    return SAMPLES


@pytest.fixture
def sh(tmp_path):
    """Run a bash pipeline in the test's folder. It must end with `status`, and never with a traceback."""

    def run(script, status=0, input="", text=True, env=None):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            timeout=120,
        )
        done.stderr = done.stderr.decode()
        done.stdout = done.stdout.decode() if text else done.stdout
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stderr
        return done

    return run
