"""The stated limits. Past one, smith refuses quickly; smith(7) lists them."""

MIB = 1 << 20

ENTRY_TEXT_BYTES = 2047 * MIB
ENTRY_BLOCKS = 65_535
IMAGE_BYTES = 64 * MIB
# Everything in an entry but its text and images: meta, ids, signatures, the shape of tool arguments.
STRUCTURE_BYTES = 32 * MIB
NESTING = 200
LABEL_BYTES = 16 * 1024
PATTERN_BYTES = 32 * 1024
SOURCE_CHUNK_BYTES = 8 * MIB
# Years 1 to 9999, the range that ISO dates can show.
EARLIEST_MS = -62_135_596_800_000 + 86_400_000
LATEST_MS = 253_402_300_799_999 - 86_400_000
TITLE_CHARACTERS = 80  # of a title that is made from a prompt
