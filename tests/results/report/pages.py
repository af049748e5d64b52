"""Making the report's findings and pages quickly, and reading them back."""

import html
import json
import re
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from pca_cli import log
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots import alarm_plots, row_plots
from pca_cli.results.report import outlier_section, sections
from pca_cli.results.report.findings import Findings
from pca_cli.results.report.page import render_report
from pca_cli.settings.options import FitPlan
from pca_cli.settings.plots import ReportSettings
from pca_cli.settings.reading import ReadSettings


def uncorrelated(rows, columns, seed=0):
    """Give columns with a mean of exactly 0, a variance of exactly 1, and no correlation."""
    noise = np.random.default_rng(seed).normal(size=(rows, columns))
    return np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(rows - 1)


def frame(matrix, **others):
    return pd.DataFrame({**others, **{f"v{j}": column for j, column in enumerate(matrix.T)}})


def analysis_of(*data, **options):
    return Analysis.fitted(data, FitPlan.from_options(options), will_reread=True)


def on_new_rows(analysis, *data, **reading):
    return analysis.on_new_rows(data, ReadSettings(**reading))


def findings_of(analysis, **settings):
    return Findings.of(analysis, ReportSettings(**settings).plot_settings, 2)


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def tables_in(markup):
    """Return each table that has a header, as a list with a dict for each row."""
    tables = []
    for head, body in re.findall(r"(?s)<thead>(.*?)</thead><tbody>(.*?)</tbody>", markup):
        names = [text_of(cell) for cell in head.split("</th>")[:-1]]
        rows = (map(text_of, row.split("</td>")[:-1]) for row in body.splitlines())
        tables.append([dict(zip(names, row, strict=True)) for row in rows])
    return tables


class Page(NamedTuple):
    markup: str
    sections: dict[str, str]  # the markup of each section, by its id, in order
    data: dict  # for the interactive plot
    scenes: dict  # what each plot of the rows would have been drawn from, by the kind of plot

    def text(self, section):
        return text_of(self.sections[section])


def page_of(analysis, model_path=None, warnings=(), **settings):
    """Render a report without drawing its figures, which would take most of the time."""
    scenes = {}

    def recorder(kind):
        return lambda scene, *_: scenes.update({kind: scene})

    def figure_html(figure, description):
        return f"<figure>{description}</figure>"

    with (
        patch.multiple(sections, draw=lambda *_, **__: None, figure_html=figure_html),
        patch.multiple(outlier_section, control_figure=recorder("control"), figure_html=figure_html),
        patch.object(row_plots, "scores_figure", recorder("scores")),
        patch.object(alarm_plots, "outliers_figure", recorder("outliers")),
        log.recording(dict(warnings)),
    ):
        markup = render_report(analysis, ReportSettings(**settings), lambda names: "the command", model_path)
    found = dict(re.findall(r'(?s)<section id="(.*?)">(.*?)</section>', markup))
    return Page(markup, found, json.loads(re.search('id="data">(.*?)</script>', markup)[1]), scenes)
