"""What the page calls the rows and the variables."""

import re

from pca_cli.results.analysis import Analysis
from pca_cli.values import Value

_GENES = re.compile(r"(?i:gene)|^ENS[A-Z]*G\d")


class Nouns(Value):
    row: str = "row"
    variable: str = "variable"

    @classmethod
    def of(cls, analysis: Analysis) -> "Nouns":
        in_file = analysis.data.files.schema.transposed_from
        if not in_file or analysis.table.outline.is_grouped:
            return cls()
        are_genes = _GENES.search(in_file[0]) or _GENES.search(analysis.model.preparation.columns[0])
        return cls("sample", "gene" if are_genes else "variable")
