"""Run the benchmark suites: each module of bench.suites has a `run(bench)`."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import pkgutil
import tempfile
from dataclasses import asdict
from pathlib import Path

from . import suites
from .harness import Bench


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--transcripts", type=Path, default=Path.home(), help="a folder with agents' transcripts")
    parser.add_argument("--mb", type=int, default=1000, help="the size of the main history")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir()) / "smith-bench")
    parser.add_argument("--save", type=Path, help="write the rows to this file, as JSON")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no such suite: {', '.join(unknown)}")
    options.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ["SMITH_KEY_FILE"] = str(options.scratch.resolve() / "keys" / "key")
    os.environ["XDG_CACHE_HOME"] = str(options.scratch.resolve() / "cache")
    bench = Bench(options.scratch.resolve(), options.transcripts.resolve(), options.mb * 10**6, options.runs)
    for bench.suite in options.suites or names:
        print(bench.suite, flush=True)
        importlib.import_module(f"{suites.__name__}.{bench.suite}").run(bench)
        if options.save:
            options.save.write_text(json.dumps([asdict(row) for row in bench.rows], indent=1))
    missed = sum(row.met is False for row in bench.rows)
    print(f"{sum(row.met is True for row in bench.rows)} targets met, {missed} missed")


if __name__ == "__main__":
    main()
