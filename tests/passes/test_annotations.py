"""--top can name a true/false annotation of the columns."""

from types import SimpleNamespace

import pandas as pd
import pytest

from pca_cli import PcaError, fit
from tests.helpers import correlated, warnings_in


def anndata(**var):
    genes = pd.DataFrame(var, index=list("abcd"))
    return SimpleNamespace(X=correlated(10, 4), obs=pd.DataFrame(index=list("qrstuvwxyz")), var=genes)


@pytest.mark.parametrize("options", [{}, {"top": 3}, {"columns": "a,b,c"}, {"updatable": True}])
def test_highly_variable_genes_are_offered_only_if_top_could_be_added(options, caplog):
    fit(anndata(highly_variable=[True, True, False, False]), k=1, **options)
    assert bool(warnings_in(caplog, "highly variable")) == (not options)


def test_an_unknown_annotation_brings_a_list_of_the_known_ones_if_there_are_any():
    with pytest.raises(PcaError, match=r"one of: chosen\.$"):
        fit(anndata(chosen=[True] * 4), top="best")
    with pytest.raises(PcaError, match=r"whole number\.$"):
        fit(anndata(), top="best")
