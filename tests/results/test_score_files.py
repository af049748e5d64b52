"""Scores that are written as a folder of parts."""

from pathlib import Path

import pandas as pd
import pytest

from pca_cli import PcaError, fit
from pca_cli.results.score_files import writing_rows_as_parts
from pca_cli.results.scores import Projector
from pca_cli.settings.projection import ProjectSettings
from pca_cli.streams.writers.registry import writer_for
from tests.helpers import warnings_in
from tests.passes.measurements import as_file, measurements


def write_parts(path, folder):
    analysis = fit(path, k=1).analysis
    projector = Projector.of(analysis, ProjectSettings(), "csv")
    with writing_rows_as_parts(analysis, projector, writer_for("csv", False), folder, "csv"):
        pass


def test_the_parts_hold_every_row_and_their_escaped_formulas_are_counted(caplog):
    write_parts(as_file(measurements(note=["=SUM(A1)", "fine"])), "scores")
    (part,) = Path("scores").iterdir()
    assert pd.read_csv(part).shape == (24, 2)
    assert warnings_in(caplog, "12")


def test_the_parts_may_not_replace_the_folder_of_the_input():
    Path("data").mkdir()
    with pytest.raises(PcaError, match="both an input and the output"):
        write_parts(as_file(measurements(), "data/rows.csv"), "data")
