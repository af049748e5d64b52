"""A fitted PCA, as Python callers have it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pca_cli import log
from pca_cli.api.keywords import call_text, python_call, with_bundles, with_file_names
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.results.aliases import kept_names
from pca_cli.results.analysis import Analysis
from pca_cli.settings.checks import require
from pca_cli.settings.listing import Comparing, Listing
from pca_cli.settings.options import READING_OPTIONS, Reuse
from pca_cli.settings.picture import Page, Picture
from pca_cli.settings.projection import Projection
from pca_cli.values import replace
from pca_cli.wording import counted, listed, option

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_NAMING = ("names", "annotations")
_ADDING_COLUMNS = ("meta", "source", *_NAMING)  # the reading options that leave the rows as they are


class PcaModel:
    """What `fit` and `load` give.

    Data that is given to a method is treated as the commands treat it under `-m`: as new rows, read as the fitted
    ones were. With no data, a method works on the fitted rows themselves, as a command does without `-m`.
    The keywords are the command's options, with underscores.
    """

    def __init__(self, analysis: Analysis, account: log.Account | None = None, call: str = "model") -> None:
        self.analysis = analysis
        self._account = account or {}
        self._call = call

    @property
    def columns(self) -> tuple[str, ...]:
        """The d columns that were analysed."""
        return self.analysis.model.preparation.columns

    @property
    def k(self) -> int:
        return self.analysis.model.k

    @property
    def n_samples(self) -> int:
        return self.analysis.model.decomposition.n_samples

    @property
    def components(self) -> Matrix:
        """k × d weights. The scores are the centred and scaled rows times their transpose."""
        return self.analysis.model.view.weights.T

    @property
    def explained_variance(self) -> Vector:
        """The variance that each component accounts for: its eigenvalue, unless the components are rotated."""
        return self.analysis.model.view.variances

    @property
    def shares(self) -> Vector:
        """Of the total variance."""
        return self.analysis.model.view.shares

    @property
    def mean(self) -> Vector:
        return self.analysis.model.decomposition.mean

    @property
    def scale(self) -> Vector | None:
        return self.analysis.model.decomposition.scale

    @property
    def preparation(self) -> Preparation:
        """Its `inputs` are the columns that are read, in the order that an array must have them."""
        return self.analysis.model.preparation

    def project(self, *data: Any, **options: Any) -> "pd.DataFrame":
        """The columns that `pca project` writes. A DataFrame keeps its index."""
        from pca_cli.api.frames import projected_frame

        with self._using("project", data, options, Projection.__struct_fields__) as analysis:
            return projected_frame(analysis, Projection.from_options(options))

    def scores(self, *data: Any, **options: Any) -> Matrix:
        """The scores alone, as an array. A Series or a one-dimensional array is one row, and gives k numbers."""
        from pca_cli.api.frames import score_array
        from pca_cli.tables.formats.python_data import is_one_row

        with self._using("scores", data, options, ()) as analysis:
            scores = score_array(analysis)
        return np.asarray(scores[0]) if len(data) == 1 and is_one_row(data[0]) else scores

    def reconstruct(self, scores: Any) -> Matrix:
        """The rows that these scores stand for, in their original units as far as the steps can be undone."""
        names = self.analysis.model.view.names
        has_names = set(names) <= set(getattr(scores, "columns", ()))
        values = np.asarray(scores[names] if has_names else scores, dtype=np.float64)
        if values.shape[-1:] != (self.k,):
            raise PcaError(f"Each row needs {counted(self.k, 'score')}, and these have shape {values.shape}.")
        return self.analysis.model.reconstruct(values)

    def table(self, name: str = "variance", *data: Any, **options: Any) -> "pd.DataFrame":
        """What `pca components --show NAME --format csv` writes."""
        from pca_cli.api.frames import report_frame
        from pca_cli.results.tables.registry import reports_on

        with self._using("table", data, options, Listing.__struct_fields__[1:]) as analysis:
            listing = Listing.from_options({**options, "show": name})
            listing.tell_if_unused("a DataFrame")
            (report,) = reports_on(analysis, listing).values()
            return report_frame(report)

    def plot(self, *data: Any, **options: Any) -> "Figure":
        """What `pca plot` draws, as a matplotlib Figure."""
        from pca_cli.results.plots.canvas import house_style
        from pca_cli.results.plots.drawing import draw

        with self._using("plot", data, options, Picture.__struct_fields__) as analysis, house_style():
            return draw(analysis, Picture.from_options(options))

    def report(self, *data: Any, **options: Any) -> str:
        """The page that `pca report` writes, as HTML."""
        from pca_cli.results.report.page import page

        earlier = {} if data else self._account
        with self._using("report", data, options, Page.__struct_fields__, earlier) as analysis:
            call = call_text(f"{self._call}.report", data, options)
            return page(analysis, Page.from_options(options), partial(with_file_names, call))

    def compare_sklearn(self, *data: Any, **options: Any) -> "pd.DataFrame":
        """What `pca compare-sklearn` finds. Its column `agrees` has the verdicts."""
        from pca_cli.api.frames import report_frame
        from pca_cli.results.comparison import compare, comparison_report, preprocessed_rows

        with self._using("compare_sklearn", data, options, Comparing.__struct_fields__) as analysis:
            tolerance = Comparing.from_options(options).tolerance
            return report_frame(comparison_report(compare(analysis.model, preprocessed_rows(analysis), tolerance)))

    def first(self, k: int) -> "PcaModel":
        """The model with only its first k components."""
        with self._using("first", (), {"k": k}, ()) as analysis:
            return PcaModel(analysis, self._account, f"{self._call}.first({k})")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load` and for `pca -m`."""
        from pca_cli.files.model_json import save_model

        save_model(self, path)

    def __repr__(self) -> str:
        rotation = self.analysis.model.decomposition.rotation
        components = counted(self.k, f"{rotation.name} component" if rotation else "component")
        return (
            f"<PcaModel: {components} with {self.shares.sum():.1%} of the variance of {self.n_samples:,} rows "
            f"in {len(self.columns):,} columns ({listed(self.columns, 3)})>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what a saved model does, and so none of the rows."""
        return PcaModel, (Analysis(self.analysis.calibrated_model()),)

    @contextmanager
    def _using(
        self,
        method: str,
        data: Sequence[Any],
        options: Mapping[str, Any],
        own_options: Sequence[str],
        earlier: log.Account | None = None,
    ) -> Iterator[Analysis]:
        options = with_bundles(options)
        said = self._account if earlier is None and not data else earlier
        with python_call(method, options, (*own_options, *READING_OPTIONS, "k", "missing"), said):
            reuse = Reuse.from_options(options, "a fitted model")
            analysis = self.analysis.adjusted(reuse.k, reuse.missing)
            given = {name: getattr(reuse.reading, name) for name in READING_OPTIONS if name in options}
            needs_the_file = "annotations" not in given and kept_names(analysis.model, given.get("names", "")) is None
            if data:
                analysis = analysis.on_new_rows(data, reuse.reading)
            elif given.keys() - _NAMING or (given and needs_the_file and analysis.dataset):
                analysis = _with_more_columns(analysis, given)
            yield analysis.with_aliases(reuse.reading)


def _with_more_columns(analysis: Analysis, reading_options: Mapping[str, Any]) -> Analysis:
    """The fitted rows, opened again."""
    others = [option(name) for name in reading_options if name not in _ADDING_COLUMNS]
    require(not others, f"{listed(others)} would change the fitted rows. Give the data too, or fit again.")
    reopened = analysis.on_new_rows(analysis.data.files.given, replace(analysis.data.reading, **reading_options))
    return replace(reopened, has_new_rows=False)
