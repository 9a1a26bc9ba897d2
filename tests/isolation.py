"""Keeping code that runs outside a test away from the developer's own key, list of scrubbed strings and caches."""

import atexit
import os
import shutil
import tempfile


def use_scratch_key_and_cache():
    folder = tempfile.mkdtemp(prefix="smith-tests-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ.update(SMITH_KEY_FILE=f"{folder}/key", XDG_CACHE_HOME=folder)
