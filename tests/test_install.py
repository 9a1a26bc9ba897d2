"""Installed away from the checkout, smith has its commands and manual, and does the main job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import EFFORT, ROOT

# Installers need the real home, for their settings and caches.
REAL_ENVIRONMENT = dict(os.environ)
thorough = pytest.mark.skipif(EFFORT == 1, reason="part of make soak")


def call(*argv, **env):
    subprocess.run(list(map(str, argv)), check=True, env={**REAL_ENVIRONMENT, **{k: str(v) for k, v in env.items()}})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel is built from the sdist, so that both are complete."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz")), "git": f"git+file://{ROOT}"}


def check_installation(sh, prefix):
    """Only that installation is on the PATH; `python` is a name for the demo to record."""
    script = f"""set -e; export PATH={prefix}/bin:$PWD/other:/usr/bin:/bin
        mkdir other; ln -s {os.path.realpath(sys.executable)} other/python; cp -r {ROOT}/examples .
        test "$(command -v smith-ls)" = {prefix}/bin/smith-ls; examples/demo.sh"""
    shown = sh(script).stdout
    assert "SyntaxError" in shown and "a stand-in for claude, started with: --resume 5b1f0c52" in shown
    for page in (ROOT / "man").iterdir():
        assert Path(prefix, "share/man", f"man{page.suffix[1]}", page.name).read_text() == page.read_text()
    for name in (
        "bash-completion/completions/smith-cat",
        "zsh/site-functions/_smith-cat",
        "fish/vendor_completions.d/smith-cat.fish",
    ):
        assert "smith-ls" in Path(prefix, "share", name).read_text()
    if shutil.which("man"):
        assert "smith-grep" in sh(f"unset MANPATH; PATH={prefix}/bin:/usr/bin:/bin LC_ALL=C man smith-grep").stdout


def python(version):
    candidates = [
        shutil.which(f"python{version}"),
        *Path(REAL_ENVIRONMENT["HOME"]).glob(f".pyenv/versions/{version}.*/bin/python"),
    ]
    for candidate in filter(None, candidates):
        if subprocess.run([candidate, "-V"], capture_output=True).returncode == 0:
            return candidate
    return pytest.skip(f"Python {version} is not installed")


def test_the_wheel_in_an_empty_environment(sh, built, tmp_path):
    """Its path has a space, which no plain first line of a script can name."""
    (tmp_path / "env").symlink_to(real := tmp_path / "my tools")
    call(sys.executable, "-m", "venv", "--without-pip", real)
    call(sys.executable, "-m", "pip", "--python", real / "bin/python", "install", "-q", built["wheel"])
    check_installation(sh, tmp_path / "env")
    assert sh("ln -s 'my tools/bin/smith-ls' alone; ./alone --version").stdout.startswith("smith-ls ")
    done = sh(f"{tmp_path}/env/bin/smith-ls --dir s3://team/sessions", status=2)
    assert "extra" in done.stderr


@thorough
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
@pytest.mark.parametrize("installer", ["pip", "pipx", "uv"])
def test_each_installer_source_and_python(sh, built, tmp_path, installer, source, version):
    prefix, tools = tmp_path / "prefix", Path(sys.executable).parent
    if installer == "pip":
        call(python(version), "-m", "venv", prefix)
        call(prefix / "bin/pip", "install", "-q", built[source])
    elif installer == "pipx":
        places = {"PIPX_HOME": tmp_path / "pipx", "PIPX_BIN_DIR": prefix / "bin", "PIPX_MAN_DIR": prefix / "share/man"}
        call(tools / "pipx", "install", "--python", python(version), built[source], **places)
    else:
        places = {"UV_TOOL_DIR": tmp_path / "uv", "UV_TOOL_BIN_DIR": prefix / "bin", "UV_PYTHON_DOWNLOADS": "never"}
        call(tools / "uv", "tool", "install", "-q", "--python", python(version), built[source], **places)
    call(prefix / "bin/smith-setup", "--prefix", prefix)
    check_installation(sh, prefix)


@thorough
def test_make_install_and_uninstall(sh, tmp_path):
    call("make", "-C", ROOT, "install", f"PREFIX={tmp_path}/prefix")
    check_installation(sh, tmp_path / "prefix")
    call("make", "-C", ROOT, "uninstall", f"PREFIX={tmp_path}/prefix")
    assert [path for path in (tmp_path / "prefix").rglob("*") if not path.is_dir()] == []


@thorough
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize(("machine", "tag"), [("x86_64", "x86_64"), ("aarch64", "arm64")])
def test_macos_13_gets_a_wheel_of_each_version_that_an_installer_chooses(tmp_path, machine, tag, version):
    """uv resolves with that platform's markers, which pip cannot; pip then has to find wheels of the very same."""
    pins, uv = tmp_path / "pins.txt", Path(sys.executable).with_name("uv")
    target = "--python-platform", f"{machine}-apple-darwin", "--python-version", version
    call(uv, "pip", "compile", "-q", *target, "-o", pins, ROOT / "pyproject.toml", UV_PYTHON_DOWNLOADS="never")
    wheels = "--only-binary", ":all:", "--platform", f"macosx_13_0_{tag}", "--python-version", version
    call(sys.executable, "-m", "pip", "download", "-q", "--no-deps", *wheels, "-d", tmp_path, "-r", pins)
