"""The layout of an entry record, shared by its encoder, its decoder and the index.

    head | one descriptor per block | the blocks' labels and payloads | meta | sealed values | LF | text

The text holds every searchable string, each ending its line, so a scan needs no decoding.
"""

import struct

# Number, parent, time, kind, flags, blocks, the branch's system prompt and compaction,
# length of the whole text, and where the text starts in the body.
HEAD = struct.Struct("<IIqBBHIIII")
TIME_AT = 8
# Type, error, length of a tool's name, start and length in the text, lengths of label and payload.
BLOCK = struct.Struct("<B?HIIII")
# The entry's number, and the offset of this piece in its text.
CHUNK_HEAD = struct.Struct("<II")
CHUNK_SIZE = 1 << 20

TEXT, THINKING, IMAGE, TOOL_CALL, TOOL_RESULT = range(5)
OUTPUT_KIND, COMPACTION_KIND, EVENT_KIND = 4, 5, 6

IRREGULAR = 1  # the text differs from its search text, or folds case in an unusual way
OPEN = 2  # output whose last line has no end
CONTINUES = 4  # output that goes on with the open line of the entry before
CHUNKED = 8
HAS_IMAGES = 16
SEALED = 32
BULKY = CHUNKED | HAS_IMAGES  # it reaches beyond its own record
MISSING = 128  # only in a table rebuilt around damage
NOT_SCANNABLE = IRREGULAR | OPEN | CONTINUES | CHUNKED | MISSING

# By kind. Output is bytes and must come back as it was; other text is Unicode and may hold lone surrogates.
TEXT_ERRORS = tuple("surrogateescape" if kind == OUTPUT_KIND else "surrogatepass" for kind in range(7))
