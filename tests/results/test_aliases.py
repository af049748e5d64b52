"""--names shows the analysed columns under aliases."""

import pytest

from pca_cli import PcaError, fit, load
from tests.helpers import write
from tests.passes.measurements import measurements


def test_aliases_are_made_distinct_and_only_tables_of_variables_get_the_ids():
    write("id,symbol\na,TP53\nb,TP53\nc,\nd,c\n", "genes.csv")
    model = fit(measurements(), k=1, annotations="genes.csv", names="symbol")
    assert model.table("weights")["id"].to_dict() == {"TP53 (a)": "a", "TP53 (b)": "b", "c": "c", "c (d)": "d"}
    assert "id" not in model.table("variance")


def test_the_labels_of_a_files_variables_are_called_label():
    measurements().to_stata("d.dta", write_index=False, variable_labels={"a": "Age"})
    assert fit("d.dta", k=1, names="label").table("weights").index.tolist() == ["Age", "b", "c", "d"]
    with pytest.raises(PcaError, match="names= takes"):
        fit("d.dta", k=1, names="symbol")


def test_label_is_refused_where_there_are_no_labels():
    fit(measurements(), k=1).save("m.json")
    with pytest.raises(PcaError, match="names= takes"):
        fit(measurements(), k=1, names="label")
    with pytest.raises(PcaError, match="names= takes"):
        load("m.json").table("weights", names="label")
