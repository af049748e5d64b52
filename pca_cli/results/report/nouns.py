"""The words that the report uses for a row and a variable."""

import re

from pca_cli.results.analysis import Analysis
from pca_cli.values import Value

# The word "gene", alone or as in "gene_id", "GeneSymbol" and "Geneid", or an Ensembl gene id.
_GENES = re.compile(r"(?i:(?<![a-z])gene(s|id|name|symbol)?(?![a-z]))|^ENS[A-Z]*G\d")


class Nouns(Value):
    row: str = "row"
    variable: str = "variable"

    @classmethod
    def of(cls, analysis: Analysis) -> "Nouns":
        """Choose the nouns. A transposed table has "samples", and "genes" if its names look like those of genes."""
        original_names = analysis.data.files.schema.transposed_from
        if not original_names or analysis.table.outline.is_grouped:
            return cls()
        are_genes = _GENES.search(original_names[0]) or _GENES.search(analysis.model.preparation.columns[0])
        return cls("sample", "gene" if are_genes else "variable")
