"""The fuzzers. They scrub, and a scrub holds for every later write with the same key."""

from tests.isolation import use_scratch_key_and_cache

use_scratch_key_and_cache()
