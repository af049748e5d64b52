"""The fitted model that Python callers work with."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pca_cli import log
from pca_cli.api.calls import Call
from pca_cli.api.keywords import checks_keywords, given_options, python_call
from pca_cli.api.types import (
    Column,
    Columns,
    Components,
    Data,
    FilePath,
    Labels,
    Palette,
    ReadingOptions,
    Styles,
    TextsByName,
)
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.files.model_json import write_model
from pca_cli.results.aliases import saved_aliases
from pca_cli.results.analysis import Analysis
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.settings.options import READING_OPTIONS, Reuse
from pca_cli.settings.plots import PlotKind, PlotSettings, ReportSettings, palette_text
from pca_cli.settings.projection import ProjectSettings
from pca_cli.settings.tables import CompareSettings, TableName, TableSettings
from pca_cli.values import replace
from pca_cli.wording import counted, listed, option

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMING_OPTIONS = ("names", "annotations")
_COLUMN_OPTIONS = ("meta", "source", *_NAMING_OPTIONS)  # the reading options that leave the rows as they are


class PcaModel:
    """A fitted PCA, as `fit`, `update` and `load` return it.

    With no data, a method works on the fitted rows. Data that is given to a method counts as new rows,
    and is read and prepared as the fitted rows were.
    """

    def __init__(
        self, analysis: Analysis, recorded_log: log.RecordedLog | None = None, call: Call | None = None
    ) -> None:
        self.analysis = analysis
        self._recorded_log = recorded_log or {}
        self._call = call or Call("model")

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the d columns that were analysed, as the data has them. `rename` does not change these."""
        return self.analysis.model.preparation.columns

    @property
    def k(self) -> int:
        """The number of components."""
        return self.analysis.model.k

    @property
    def n_samples(self) -> int:
        """The number of rows that were fitted."""
        return self.analysis.model.decomposition.n_samples

    @property
    def components(self) -> Matrix:
        """The weights, with shape (k, d). The scores are the centred and scaled rows times their transpose."""
        return self.analysis.model.view.weights.T

    @property
    def explained_variance(self) -> Vector:
        """The variance that each component accounts for: its eigenvalue, unless the components are rotated."""
        return self.analysis.model.view.variances

    @property
    def shares(self) -> Vector:
        """Each component's share of the total variance."""
        return self.analysis.model.view.shares

    @property
    def mean(self) -> Vector:
        """The mean of each analysed column, after any transform."""
        return self.analysis.model.decomposition.mean

    @property
    def scale(self) -> Vector | None:
        """The number by which each centred column is divided, or None if the columns are not scaled."""
        return self.analysis.model.decomposition.scale

    @property
    def preparation(self) -> Preparation:
        """How rows are prepared. Its `inputs` lists the columns that are read, in the order that an array needs."""
        return self.analysis.model.preparation

    @checks_keywords
    def project(
        self,
        *data: Data,
        keep: Columns | None = None,
        append: bool = False,
        whiten: bool = False,
        reconstruct: bool = False,
        diagnostics: bool = False,
        alpha: float | None = None,
        max_outliers: float | None = None,
        explain: int | None = None,
        summary: FilePath | None = None,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """Return the columns that were not analysed, followed by each row's scores, as `pca project` does.

        If the data is a pandas DataFrame, the result has its index.

        Parameters
        ----------
        *data
            New rows, in any form that `fit` takes. The default is the fitted rows.
        keep
            Of the columns that were not analysed, keep only these. Give "none" to leave them all out.
        append
            Keep every column of the data, and add the scores after them.
        whiten
            Standardise the scores to variance 1.
        reconstruct
            Return the data as the components reconstruct it, in place of the scores.
        diagnostics
            Add Hotelling's `T2`, the residual `Q` and the flag `outlier`.
        alpha
            The significance level of each of the T² and Q limits. The default is 0.01.
        max_outliers
            Raise a PcaError if more than this share of the rows is flagged.
        explain
            Add this many of the variables that contribute most to each outlier.
        summary
            Write the counts of outliers and their main causes to this JSON file.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> rows = model.project(diagnostics=True)
        >>> outliers = rows[rows["outlier"]]
        """
        from pca_cli.api.frames import projected_frame

        options = given_options(PcaModel.project, locals())
        with self._analysis_for(data, options) as analysis:
            return projected_frame(analysis, ProjectSettings.from_options(options))

    @checks_keywords
    def scores(
        self,
        *data: Data,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Matrix:
        """Return the scores as an array, with a row for each row of the data and a column for each component.

        For data in memory, a row that was left out has NaN. A Series or a 1-D array is one row, and gives k numbers.

        Parameters
        ----------
        *data
            New rows, in any form that `fit` takes. The default is the fitted rows.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> first_two = model.scores(k=2)
        """
        from pca_cli.api.frames import score_array
        from pca_cli.tables.formats.python_data import is_one_row

        with self._analysis_for(data, given_options(PcaModel.scores, locals())) as analysis:
            scores = score_array(analysis)
        return np.asarray(scores[0]) if len(data) == 1 and is_one_row(data[0]) else scores

    def reconstruct(self, scores: ArrayLike) -> Matrix:
        """Return the rows that these scores stand for, in their original units as far as the steps can be undone.

        `scores` is an array with k columns, or a DataFrame from `project`.
        """
        table: Any = scores
        names = self.analysis.model.view.names
        has_names = set(names) <= set(getattr(table, "columns", ()))
        try:
            values = np.asarray(table[names] if has_names else table, dtype=np.float64)
        except (TypeError, ValueError):
            raise PcaError(
                f"The scores must be an array of numbers, or a DataFrame with the columns {listed(names)}."
            ) from None
        if values.shape[-1:] != (self.k,):
            raise PcaError(f"Each row needs {counted(self.k, 'score')}, and these have shape {values.shape}.")
        return self.analysis.model.reconstruct(values)

    @checks_keywords
    def table(
        self,
        name: TableName = "variance",
        *data: Data,
        n: int | None = None,
        sort: bool = False,
        cut: float | None = None,
        digits: int | None = None,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """Return a table of `pca components` as a DataFrame that is indexed by its first column.

        Parameters
        ----------
        name
            The table. "variance", "top" and "component-correlations" describe the components.
            "weights", "loadings", "structure", "correlations", "cos2", "contributions", "communalities", "paper",
            "matrix" and "adequacy" describe the variables. "supplementary" and "tests" describe the other columns.
        *data
            New rows, in any form that `fit` takes. The default is the fitted rows.
        n
            How many variables "top" lists for each component. The default is 10.
        sort
            Group the variables by the component on which they load most, with the largest first.
        cut
            Replace values that are smaller than this in magnitude with NaN.
        digits
            Round the numbers to this many decimals. By default they are exact.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> loadings = model.table("loadings", sort=True, cut=0.3, digits=2)
        >>> alcohol = loadings.loc["alcohol"]
        """
        from pca_cli.api.tables import arranged_frame
        from pca_cli.results.tables.registry import result_tables

        options = given_options(PcaModel.table, locals())
        with self._analysis_for(data, options) as analysis:
            table_settings = TableSettings.from_options({**options, "show": name})
            (table,) = result_tables(analysis, table_settings).values()
            return arranged_frame(table, table_settings)

    @checks_keywords
    def plot(
        self,
        *data: Data,
        kind: PlotKind = "scores",
        pcs: Components | None = None,
        color: Column | None = None,
        shape: Column | None = None,
        order: Labels | None = None,
        label: Column | None = None,
        x: Column | None = None,
        arrows: Columns | None = None,
        row: Labels | None = None,
        n: int | None = None,
        ellipse: bool = False,
        alpha: float | None = None,
        title: str | None = None,
        caption: bool = True,
        palette: Palette | None = None,
        style: Styles | None = None,
        size: str | Sequence[float] | None = None,
        dpi: int | None = None,
        ax: Axes | None = None,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Figure:
        """Draw a figure of `pca plot`, and return it as a matplotlib Figure.

        Parameters
        ----------
        *data
            New rows, in any form that `fit` takes. The default is the fitted rows.
        kind
            The figure: "scores", "biplot", "3d", "scree", "variables", "weights", "matrix", "axes", "convergence",
            "outliers", "control" or "causes".
        pcs
            The components to show, counting from 1, such as (1, 3).
        color, shape, label
            The columns that give the points their colours, shapes and labels.
        order
            The order of the groups in the legend and on the axis.
        x
            Draw the scores along this column of times, or as a box for each group in it.
        arrows
            Add arrows for these columns, which were not analysed.
        row
            The row that "causes" explains, or a list of the rows that a score plot labels.
        n
            How many variables to draw.
        ellipse
            Draw each group's 95% data ellipse.
        alpha
            The significance level of each of the T² and Q limits. It is not the opacity. The default is 0.01.
        title
            A title above the plot.
        caption
            Whether to add the grey note that says how the data was analysed.
        palette
            The name of a matplotlib colormap, a list of colours, or a dict from level to colour.
        style
            A matplotlib style: its name, its file, a dict of rcParams such as {"font.size": 10}, or a list of those.
        size, dpi
            The width and height in inches, and the resolution in dots per inch.
        ax
            Draw into these matplotlib axes. This works for the figures that have one panel.
            It cannot be combined with `size`, `dpi` or `style`.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> figure = model.plot(kind="biplot", color="cultivar", palette="Dark2")
        >>> figure.savefig("biplot.png")
        """
        from pca_cli.results.plots.drawing import figure_for_python

        options = given_options(PcaModel.plot, locals())
        with self._analysis_for(data, options) as analysis:
            plot_settings = PlotSettings.from_options(options | {"palette": palette_text(palette)})
            return figure_for_python(analysis, plot_settings, ax)

    @checks_keywords
    def report(
        self,
        *data: Data,
        color: Column | None = None,
        order: Labels | None = None,
        label: Column | None = None,
        pcs: Components | None = None,
        x: Column | None = None,
        n: int | None = None,
        alpha: float | None = None,
        title: str | None = None,
        palette: Palette | None = None,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> str:
        """Return the HTML text that `pca report` writes, with the findings, the plots and the methods.

        Parameters
        ----------
        *data
            New rows, in any form that `fit` takes. The default is the fitted rows.
        color, label
            The columns that give the points their colours and labels.
        order
            The order of the groups in the legend.
        pcs
            The pair of components to show first, counting from 1.
        x
            Draw T² and Q along this column.
        n
            How many variables to draw for each component.
        alpha
            The significance level of each of the T² and Q limits. The default is 0.01.
        title
            The title of the report.
        palette
            The name of a matplotlib colormap, a list of colours, or a dict from level to colour.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> from pathlib import Path
        >>> size = Path("report.html").write_text(model.report(color="cultivar"), encoding="utf-8")
        """
        from pca_cli.results.report.page import render_report

        options = given_options(PcaModel.report, locals())
        with self._analysis_for(data, options) as analysis:
            settings = ReportSettings.from_options(options | {"palette": palette_text(palette)})
            return render_report(analysis, settings, self._call.then("report", data, options).text)

    @checks_keywords
    def compare_sklearn(
        self,
        *data: Data,
        tolerance: float = 1e-6,
        k: int | None = None,
        missing: MissingPolicy | None = None,
        names: str | None = None,
        rename: TextsByName | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """Check the components against scikit-learn's full SVD, as `pca compare-sklearn` does.

        The result is indexed by component, and its column `agrees` says whether each one matches.

        Parameters
        ----------
        *data
            The rows that the model was fitted on. Only a model from `load` needs them.
        tolerance
            The largest difference that counts as agreement: relative for a variance, and in radians for an angle.
        k
            Use only the first k components.
        missing, names, rename, **reading
            How to treat missing values, name the variables and read the data. See `fit`.

        Examples
        --------
        >>> import pca_cli as pca
        >>> model = pca.fit("wine.csv", k=3, scale=True)
        >>> assert model.compare_sklearn()["agrees"].all()
        """
        from pca_cli.api.tables import labelled_frame
        from pca_cli.results.comparison import compare, comparison_table, preprocessed_rows

        options = given_options(PcaModel.compare_sklearn, locals())
        with self._analysis_for(data, options) as analysis:
            settings = CompareSettings.from_options(options)
            comparisons = compare(analysis.model, preprocessed_rows(analysis), settings.tolerance)
            return labelled_frame(comparison_table(comparisons))

    def first(self, k: int) -> PcaModel:
        """Return a model with only the first k components."""
        with self._analysis_for((), {"k": k}) as analysis:
            return PcaModel(analysis, self._recorded_log, self._call.then("first", (), {"k": k}))

    def save(self, path: FilePath) -> None:
        """Write the model as a JSON file, which `load` and the commands' `-m` can read."""
        with python_call(self._recorded_log):
            write_model(self.analysis.calibrated_model(), os.fspath(path))

    def __repr__(self) -> str:
        return f"<PcaModel: {self._description()}>"

    def _repr_html_(self) -> str:
        """Return the summary that Jupyter shows in place of the repr."""
        from pca_cli.api.tables import html_summary

        return html_summary(self.analysis, f"PCA: {self._description()}")

    def _description(self) -> str:
        rotation = self.analysis.model.decomposition.rotation
        components = counted(self.k, f"{rotation.name} component" if rotation else "component")
        return (
            f"{components} with {self.shares.sum():.1%} of the variance of {self.n_samples:,} rows "
            f"in {len(self.columns):,} columns ({listed(self.columns, 3)})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only what a saved model holds, which includes none of the rows."""
        return PcaModel, (Analysis(self.analysis.calibrated_model()),)

    @contextmanager
    def _analysis_for(self, data: Sequence[Any], options: Mapping[str, Any]) -> Iterator[Analysis]:
        """Yield the analysis that a method should use, given its data and the keywords that all methods share."""
        with python_call(None if data else self._recorded_log):
            reuse = Reuse.from_options(options, "a fitted model")
            analysis = self.analysis.with_overrides(reuse.k, reuse.missing)
            reading_options = {name: getattr(reuse.reading, name) for name in READING_OPTIONS if name in options}
            reading_options.pop("rename", None)  # it changes no row and reads no other file
            adds_columns = bool(reading_options.keys() - _NAMING_OPTIONS)
            has_names = (
                "annotations" in reading_options
                or saved_aliases(analysis.model, reading_options.get("names", "")) is not None
            )
            reads_names_from_data = bool(reading_options) and not has_names and analysis.dataset is not None
            if data:
                analysis = analysis.on_new_rows(data, reuse.reading)
            elif adds_columns or reads_names_from_data:
                analysis = _with_more_columns(analysis, reading_options)
            yield analysis.with_display_names(reuse.reading)


def _with_more_columns(analysis: Analysis, reading_options: Mapping[str, Any]) -> Analysis:
    """Open the fitted rows again, with the columns that these options add."""
    row_options = [option(name) for name in reading_options if name not in _COLUMN_OPTIONS]
    require(not row_options, f"{listed(row_options)} would change the fitted rows. Give the data too, or fit again.")
    reopened = analysis.on_new_rows(analysis.data.files.given, replace(analysis.data.reading, **reading_options))
    return replace(reopened, has_new_rows=False)
