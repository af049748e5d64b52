"""A model is applied to its own rows or to new ones, with any changes that were asked for."""

import pytest

from pca_cli import fit, update
from pca_cli.results.alarms import Alarms
from pca_cli.results.analysis import Analysis
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import ReadSettings
from tests.helpers import small_blocks, warnings_in
from tests.passes.measurements import as_file, as_pipe, measurements


@pytest.mark.parametrize(("k", "warning"), [(4, "only 3 components"), (3, None), (2, "names are not used")])
def test_another_k_gets_a_warning_only_if_something_is_lost(k, warning, caplog):
    fit(measurements(), k=3, rotate="varimax", rename={"RC1": "Size"}).analysis.with_overrides(k, None)
    assert [warning in message for message in warnings_in(caplog)] == ([True] if warning else [])


def test_fewer_components_without_names_get_no_warning(caplog):
    fit(measurements(), k=3).analysis.with_overrides(2, None)
    assert not warnings_in(caplog)


def test_fitted_rows_are_not_calibrated_as_new_ones():
    analysis = fit(measurements(), k=2).analysis
    assert Alarms.of(analysis, None).monitoring != analysis.calibrated_model().monitoring


def test_a_new_row_is_not_excluded_for_being_on_the_line_of_a_fitted_outlier():
    rows = measurements()
    rows.loc[0, "a"] += 100
    analysis = fit(rows, k=1, robust=True).analysis
    assert analysis.excluded_outliers
    assert not analysis.on_new_rows([rows], ReadSettings()).excluded_outliers


def test_a_level_can_be_renamed_in_a_pipe():
    with as_pipe(measurements(site=["x", "y"])) as pipe:
        analysis = Analysis.fitted([pipe], FitPlan.from_options({"k": 1, "rename": ["x=North"]}))
    assert analysis.model.renames.levels == {"site": {"x": "North"}}


def test_an_update_can_rename_a_level_of_its_new_rows():
    rows = measurements(60, site=["x", "y"])
    model = update(fit(rows[:50], k=2, updatable=True), as_file(rows[50:]), rename={"x": "North"})
    assert model.analysis.model.renames.levels == {"site": {"x": "North"}}


def test_an_update_without_new_names_reads_a_pipe_only_once():
    rows = measurements(60)
    with as_pipe(rows[50:]) as pipe:
        assert update(fit(rows[:50], k=2, updatable=True), pipe).n_samples == 60


def test_an_analysed_column_is_confirmed_only_if_it_may_hold_groups():
    with small_blocks(4000):
        analysis = fit(as_file(measurements(dose=[1, 2, 3], site=["x", "y"])), k=1, columns="a,b,dose").analysis
        columns = analysis.columns(["a", "dose", "site"])
    assert [name for name, column in columns.items() if column.is_guess] == ["a"]
