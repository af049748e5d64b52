"""One input file, ready to be cut into chunks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pca_cli.files.chunks import Chunk, cut_into_chunks
from pca_cli.files.layout import Layout
from pca_cli.files.records import Origin
from pca_cli.progress import Advance


@dataclass(frozen=True)
class Sheet:
    origin: Origin
    layout: Layout
    pieces: Callable[[bool, Advance], Iterator[bytes]]  # as `Source.pieces`

    def chunks(self, keep: bool = False, advance: Advance = lambda amount: None) -> Iterator[Chunk]:
        """The data rows. Unless `keep` is set, a pipe cannot be read again afterwards."""
        data = _skipping(self.layout.offset, self.pieces(keep, advance))
        return cut_into_chunks(data, self.layout.dialect, self.origin, self.layout.first_line)


def _skipping(count: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[count:]
        count = max(count - len(piece), 0)
