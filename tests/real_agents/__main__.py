"""`make agents`: install the real agents from npm, and run their tests where loopback is the only network.

    python -m tests.real_agents [--update] [PYTEST ARGUMENT...]

An agent that is installed already is kept, unless --update is given. This needs Linux, `unshare` and `ip`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.real_agents.driver import ENABLED, PROGRAMS, search_path
from tests.real_agents.drivers import DRIVERS

NODE = "node@24"  # some agents need a newer Node than a system has
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def npm_install(name, package, *options):
    print(f"installing {package}", flush=True)
    command = ["npm", "install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix", PROGRAMS / name]
    subprocess.run([*command, *options, package], check=True, env={**os.environ, "PATH": search_path()})


def install(driver):
    """A package's install script may start the agent, so it runs as the agent does: with no network and no home.

    Those of its dependencies are not run: Gemini CLI's optional ones would fetch Node's headers.
    """
    npm_install(driver.name, f"{driver.package}@latest", "--ignore-scripts")
    with tempfile.TemporaryDirectory() as home:
        command = [*ISOLATED, "npm", "rebuild", "--loglevel=error", "--prefix", PROGRAMS / driver.name, driver.package]
        subprocess.run(command, check=True, env={"HOME": home, "PATH": search_path()})


def main(arguments):
    update = "--update" in arguments
    arguments = [word for word in arguments if word != "--update"]
    if update or not (PROGRAMS / "node/node_modules/.bin/node").exists():
        npm_install("node", NODE)
    for driver in DRIVERS.values():
        if update or not driver.executable().exists():
            install(driver)
    pytest = [sys.executable, "-m", "pytest", "-o", f"testpaths={Path(__file__).parent}", *arguments]
    os.execvpe(ISOLATED[0], [*ISOLATED, *pytest], {**os.environ, ENABLED: "1"})


main(sys.argv[1:])
