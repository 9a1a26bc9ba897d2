"""Fuzz the reader with a file that is overwritten, cut and spliced: it never shows a wrong entry."""

import contextlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["smithlib"]):
    from smithlib import SmithError, Store
    from tests.storage.mutation import PATH, exercise
    from tests.storage.simdisk import SimulatedDisk

    def holding(data):
        return Store("/store", disk=SimulatedDisk({PATH: bytes(data)}))

    GOLDEN = (Path(__file__).parents[1] / "storage/golden/v1.smith").read_bytes()
    ENTRIES = {entry.number: entry.body for entry in holding(GOLDEN).open("s").entries()}
    exercise(holding(GOLDEN))


def one_input(data):
    source, file = atheris.FuzzedDataProvider(data), bytearray(GOLDEN)
    for _ in range(source.ConsumeIntInRange(1, 4)):
        at, other, length = (source.ConsumeIntInRange(0, len(file)) for _ in range(3))
        patch = [source.ConsumeBytes(length % 16), bytes(length), GOLDEN[other : other + length]][
            source.ConsumeIntInRange(0, 2)
        ]
        file[at : at + len(patch) if source.ConsumeIntInRange(0, 7) else other] = patch
    with contextlib.suppress(SmithError):
        for entry in holding(file).open("s", on_damage=lambda _: None).entries():
            assert entry.body == ENTRIES[entry.number]
    exercise(holding(file))


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
