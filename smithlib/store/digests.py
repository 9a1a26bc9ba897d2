"""The digests that closing a session keeps up to date, each by its name in the file and its builder.

A builder gets a reader and its own earlier digest, if there is one. A change of a digest's layout takes a new name.
They are written in this order, so the one that most commands read comes last, nearest to the file's end.
"""

from collections.abc import Callable

from ..changes import index
from ..search import gramfilter, termcounts
from ..storage import Digest, Reader
from ..usage import counts

BUILDERS: dict[str, Callable[[Reader, Digest | None], bytes]] = {
    counts.DIGEST: counts.build_digest,
    index.DIGEST: index.build_digest,
    termcounts.NAME: termcounts.build,
    gramfilter.NAME: gramfilter.build,
}
