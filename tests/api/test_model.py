"""What a fitted model remembers from one call to the next."""

import pickle
from pathlib import Path

import pytest

from pca_cli import fit, load
from pca_cli.errors import UsageError
from tests.helpers import correlated, save, write


@pytest.fixture
def model():
    return fit(save(correlated(8, 3), name=list("abcdefgh")), k=2)


def test_a_smaller_model_extends_the_recorded_call_even_after_pickling(model):
    assert model.first(1)._call.text({}) == "pca.fit('data.csv', k=2).first(k=1)"
    assert pickle.loads(pickle.dumps(model)).first(1)._call.text({}) == "model.first(k=1)"


def test_columns_can_be_added_to_the_fitted_rows_but_rows_cannot_be_taken_away(model):
    meta = write("name,site\n" + "".join(f"{name},north\n" for name in "abcdefgh"), "meta.csv")
    assert model.project(meta=meta)["site"].tolist() == ["north"] * 8
    with pytest.raises(UsageError, match="would change the fitted rows"):
        model.project(where="v0 > 10")


def test_a_saved_model_takes_names_from_a_file_without_needing_rows(model):
    model.save("model.json")
    annotations = write("id,symbol\nv0,A\nv1,B\nv2,C\n", "symbols.csv")
    assert list(load("model.json").table("weights", names="symbol", annotations=annotations).index) == ["A", "B", "C"]


def test_a_message_about_the_fitted_rows_is_logged_once_and_again_for_new_rows(caplog):
    path = save(correlated(3, 2), name=list("abc"))
    meta = write("name,site\na,north\nb,south\nc,north\n", "meta.csv")
    model = fit(path, meta=meta)
    caplog.clear()
    model.project()
    assert "Joined" not in caplog.text
    model.project(path, meta=meta)
    assert "Joined" in caplog.text


def test_names_are_read_from_the_transposed_file_unless_the_model_has_them():
    path = write("id,symbol,s1,s2,s3,s4\ng1,A,1.5,2.5,4.5,3.5\ng2,B,7.5,1.5,2.5,9.5\ng3,C,3.5,8.5,1.5,0.5\n")
    assert list(fit(path, transpose=True).table("weights", names="symbol").index) == ["A", "B", "C"]
    named = fit(path, transpose=True, names="symbol")
    Path(path).unlink()
    assert list(named.table("weights", names="symbol").index) == ["A", "B", "C"]
