"""The timer is handed to a stand-in for systemd or launchd, and its command works as each would run it."""

import json
import os
import plistlib
import re
import shutil
import subprocess

import pytest

from smithlib import Store

ADD = "smith-setup --agents --only timer"
UNITS = ".config/systemd/user"
ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def imports(awkward, monkeypatch):
    """Checks that a command, with no other variables, imports from the configured folder into the configured store."""
    record = {"type": "user", "uuid": "u", "parentUuid": None, "sessionId": "s", "timestamp": "2027-01-01T00:00:00Z"}
    (awkward / "projects/p").mkdir(parents=True)
    (awkward / "projects/p/s.jsonl").write_text(json.dumps(record | {"message": {"content": "zeppelin"}}) + "\n")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(awkward))
    monkeypatch.setenv("SMITH_DIR", str(awkward / "store"))

    def check(argv, **variables):
        subprocess.run(argv, env={"HOME": os.environ["HOME"], **variables}, cwd="/", check=True)
        assert len(list(Store(awkward / "store").grep("zeppelin"))) == 1

    return check


def test_systemd_gets_a_timer_and_loses_it_again(sh, stand_in, imports, home, snapshot):
    calls = stand_in("systemctl")
    assert "+OnUnitInactiveSec=15min" in sh(f"{ADD} --dry-run").stdout and calls() == ["--user show-environment"]
    sh(ADD)
    assert calls()[-2:] == ["--user daemon-reload", "--user enable --now smith-import.timer"]
    after = snapshot()
    sh(f"{ADD} --remove --dry-run")
    assert snapshot() == after and "disable" not in str(calls())
    service = (home / UNITS / "smith-import.service").read_text()
    sh(f"{ADD} --remove")
    assert calls()[-1] == "--user disable --now smith-import.timer" and snapshot() == {}
    quoted = re.search('^ExecStart=/bin/sh -c "(.*)"$', service, re.M)[1]
    assert not re.search(r'["%$\\]', re.sub(r'\\["\\]|%%|\$\$', "", quoted))
    imports(["/bin/sh", "-c", re.sub(r'\\(["\\])|%(%)|\$(\$)', lambda match: match[match.lastindex], quoted)])


@pytest.mark.skipif(not ANALYZE, reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_units(sh, stand_in, imports, home):
    stand_in("systemctl")
    sh(ADD)
    assert "smith-import" not in sh(f"{ANALYZE} verify --man=no {home / UNITS}/*").stderr


def test_launchd_gets_a_job_and_loses_it_again(sh, stand_in, imports, home, snapshot):
    calls = stand_in("launchctl")
    sh(ADD)
    path, domain = home / "Library/LaunchAgents/smith-import.plist", f"gui/{os.getuid()}"
    assert calls()[-2:] == [f"bootout {domain}/smith-import", f"bootstrap {domain} {path}"]
    job = plistlib.loads(path.read_bytes())
    sh(f"{ADD} --remove")
    assert calls()[-1] == f"bootout {domain}/smith-import" and snapshot() == {}
    imports(job["ProgramArguments"], **job["EnvironmentVariables"])


def test_without_a_service_manager_it_prints_a_cron_line(sh, stand_in, imports, snapshot):
    stand_in("systemctl", "exit 1")
    crontab_calls = stand_in("crontab")
    [line] = sh(ADD).stdout.splitlines()
    assert snapshot() == {} and crontab_calls() == []
    command = line.removeprefix("*/15 * * * * ")
    assert "%" not in re.sub(r"\\.", "", command)  # cron would end the command there
    imports(["/bin/sh", "-c", command.replace(r"\%", "%")])


def test_a_timer_that_does_not_start_is_an_error(sh, stand_in):
    stand_in("systemctl", '[ "$2" != enable ] || { echo "it is masked" >&2; exit 1; }')
    done = sh(ADD, status=2)
    assert "it is masked" in done.stderr and "*/15" in done.stdout


def test_the_persons_own_timer_is_neither_replaced_nor_stopped(sh, stand_in, save):
    calls = stand_in("systemctl")
    units = [save(f"{UNITS}/smith-import.{kind}", "[Unit]\n") for kind in ("service", "timer")]
    sh(f"{ADD}; {ADD} --remove")
    assert [unit.read_text() for unit in units] == ["[Unit]\n"] * 2 and set(calls()) == {"--user show-environment"}
