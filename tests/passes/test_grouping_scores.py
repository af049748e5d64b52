"""--clusters and --quantiles put the rows into groups by their scores, and a row counts as much as it weighs."""

import numpy as np
import pandas as pd
import pytest

from pca_cli import PcaError, fit, load
from pca_cli.passes import grouping_scores
from tests.helpers import assert_close, pca, records, save, warnings_in


def on_a_line(positions, **other_columns):
    """Rows whose only score is their position, less its mean."""
    return pd.DataFrame({"x": 0.8 * np.array(positions), "y": 0.6 * np.array(positions), **other_columns})


def positions_of(model, scores):
    return model.reconstruct(np.reshape(scores, (-1, 1)))[:, 0] / 0.8


def test_heavy_rows_get_clusters_of_their_own():
    # Unweighted, the row at 10 is a cluster alone. With weights, it costs more to join the heavy rows at 0 and 3.
    save(on_a_line([0, 3, 10], w=[100, 200, 1]).to_numpy(), names=["x", "y", "w"])

    def clusters(*options):
        pca("fit", "data.csv", "-k", 1, "--clusters", 2, *options, "-o", "m.json")
        return [row["cluster"] for row in records(pca("project", "data.csv", "-m", "m.json").stdout)]

    assert clusters("--exclude", "w") == ["1", "1", "2"]
    assert clusters("--row-weights", "w") == ["1", "2", "2"]
    model = load("m.json")
    assert_close(positions_of(model, model.analysis.model.groups.centres), [0, (200 * 3 + 10) / 201], atol=1e-9)


@pytest.mark.parametrize(
    ("weights", "sizes"),
    [(None, "sizes 2, 3."), ([1, 0.5, 10_000, 2000, 345], "weights 1.5, 12,345."), ([1, 0, 1, 1, 0], "weights 1, 2.")],
)
def test_the_log_gives_the_size_or_weight_of_each_cluster(weights, sizes, caplog):
    table = on_a_line([0, 1, 500, 501, 502], **{"w": weights} if weights else {})
    fit(table, k=1, clusters=2, row_weights="w" if weights else None)
    assert f"on the scores, with {sizes}" in caplog.text


def test_clusters_from_a_sample_are_counted_in_all_the_rows(monkeypatch, caplog):
    monkeypatch.setattr(grouping_scores, "MAX_SAMPLE_ROWS", 8)
    fit(on_a_line([0, 1, 2, 3, 4, 50, 51, 52, 53]), k=1, clusters=2)
    assert "a sample of 8 rows, with sizes 5, 4." in caplog.text


def test_each_cluster_needs_a_different_row():
    table = on_a_line([0, 0, 1, 1, 5, 5])
    assert fit(table, k=1, clusters=3).project()["cluster"].tolist() == [1, 1, 2, 2, 3, 3]
    with pytest.raises(PcaError, match="there are 3"):
        fit(table, k=1, clusters=4)


@pytest.mark.parametrize(
    ("weights", "count", "cuts"),
    [
        ([1, 1, 1, 1, 1, 1], 3, [3, 24]),
        ([1, 1, 5, 1, 1, 3], 2, [8]),  # half is 6, which is nearer to the 7 after the third row than the 2 before it
        ([1, 4, 5, 1, 0.5, 0.5], 2, [3]),  # 6 is nearer to the 5 before the third row than the 10 after it
        ([20, 1, 1, 1, 1, 1], 2, [0.5]),  # no group is left empty at either end
        ([1, 1, 1, 1, 1, 20], 3, [48, 48]),
    ],
)
def test_a_quantile_ends_halfway_between_the_rows_that_best_share_out_the_weight(weights, count, cuts):
    model = fit(on_a_line([0, 1, 5, 11, 37, 59], w=weights), k=1, quantiles=count, row_weights="w")
    assert_close(positions_of(model, model.analysis.model.groups.cuts), cuts, atol=1e-6)


def test_a_column_that_is_already_called_cluster_keeps_its_name(caplog):
    scores = fit(on_a_line([0, 1, 50, 51], cluster=list("abcd")), k=1, clusters=2, quantiles=2).project()
    assert scores["cluster"].tolist() == list("abcd")
    assert scores["cluster_2"].tolist() == [1, 1, 2, 2]
    assert "'cluster' already" in caplog.text
    assert "'quantile' already" not in caplog.text


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_quantiles_do_not_depend_on_the_unit(unit, caplog):
    assert fit(on_a_line([0, 1, 5, 11]) * unit, k=1, quantiles=2).project()["quantile"].tolist() == [1, 1, 2, 2]
    assert not warnings_in(caplog)


def test_tied_rows_can_leave_a_quantile_empty(caplog):
    fit(on_a_line([2, 2, 2, 7, 7, 7]), k=1, quantiles=3)
    assert warnings_in(caplog, "some quantiles are empty")
