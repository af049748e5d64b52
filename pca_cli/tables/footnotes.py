"""A record of the footnotes that were skipped below the data of a text file or a sheet."""

from collections import Counter

from pca_cli import log
from pca_cli.tables.blocks import Place
from pca_cli.values import Sum
from pca_cli.wording import counted, quoted


class SkippedFootnotes(Sum):
    starts: tuple[tuple[Place, str], ...]  # the place and the text of each file's first note below a blank line
    dropped: Counter[str]  # how many notes directly below the data each item of --drop-rows matched

    def warn(self) -> None:
        """Log one warning for all the files whose notes were skipped."""
        if not self.starts:
            return
        (place, text), *others = self.starts
        elsewhere = f" So were the notes in {counted(len(others), 'other file')}." if others else ""
        log.warning(f"{place}: the lines from {quoted(text)} to the end look like notes, and were skipped.{elsewhere}")
