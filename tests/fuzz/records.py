"""Fuzz the record decoders behind valid checksums. Run as a module, with libFuzzer's flags."""

import sys

import atheris

with atheris.instrument_imports(include=["smithlib"]):
    from tests.storage.mutation import KNOWN_TYPES, exercise, healthy_records, overwritten, store_of

    HEALTHY = healthy_records()
    exercise(store_of(HEALTHY))


def one_input(data):
    source, mutated = atheris.FuzzedDataProvider(data), HEALTHY
    for _ in range(source.ConsumeIntInRange(1, 4)):
        index = source.ConsumeIntInRange(0, len(HEALTHY) - 1)
        if source.ConsumeIntInRange(0, 15):
            patch = source.ConsumeBytes(source.ConsumeIntInRange(1, 12))
            mutated = overwritten(mutated, index, source.ConsumeIntInRange(0, 255), patch)
        else:
            record = source.PickValueInList(KNOWN_TYPES), source.ConsumeBytes(source.ConsumeIntInRange(0, 200))
            mutated = [*mutated[:index], record, *mutated[index + 1 :]]
    exercise(store_of(mutated))


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
