"""Tables as LaTeX. These tests read the source, and need no TeX installation."""

import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from pca_cli.results.display import Display
from pca_cli.results.latex import escaped, latex_table
from pca_cli.settings.tables import TableName
from tests.helpers import correlated, pca, save


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("#$%&_{}", r"\#\$\%\&\_\{\}"),
        (r"\bf", r"\textbackslash{}bf"),
        ("^~`", r"\textasciicircum{}\textasciitilde{}\textasciigrave{}"),
        ('<|>"', r"\textless{}\textbar{}\textgreater{}\texttt{\char34}"),
        ("[mg]", "{[}mg]"),
        ("*a", "{*}a"),
        ("a---b-c", r"a-{\kern0pt}-{\kern0pt}-b-c"),
        ("5'' ,,", r"5'{\kern0pt}' ,{\kern0pt},"),
        ("a\n\nb", r"a\textbackslash{}n\textbackslash{}nb"),
        ("χ² ÷ η α", r"$\chi$\textsuperscript{2} $\div$ $\eta$ $\alpha$"),
        ("CO₂ ≤ Ω", r"CO\textsubscript{2} $\leq$ $\Omega$"),
        ("e\u0301", "é"),
    ],
)
def test_text_stays_text(text, source):
    assert escaped(text) == source


def test_only_numbers_get_minus_signs_and_powers():
    source = latex_table(Display(["name", "-1"], [["-1e-05", "-1.5e-05"], ["b", "2.0e+12"]]))
    assert r"name & -1 \\" in source
    assert r"-1e-05 & $-$1.5${}\times10^{-5}$ \\" in source
    assert r"b & 2.0${}\times10^{12}$ \\" in source


@pytest.mark.parametrize(("count", "environment"), [(40, "tabular"), (41, "longtable")])
def test_a_long_table_can_break_across_pages(count, environment):
    source = latex_table(Display(["a", "b"], [["x", "1"]] * count))
    assert rf"\begin{{{environment}}}{{lr}}" in source
    assert ("longtable" in source.splitlines()[0]) == (environment == "longtable")


@pytest.mark.parametrize("table", get_args(TableName))
def test_every_table_is_written(table):
    save(correlated(40, 5), group=["a", "b"] * 20)
    done = pca("components", "data.csv", "--scale", "-k", 2, "--rotate", "oblimin", "--show", table, "-o", "t.tex")
    source = Path("t.tex").read_text()
    assert source.isascii()
    assert "warning" not in done.stderr
    width = len(re.search(r"\\begin\{tabular\}\{(\w+)\}", source)[1])
    assert {line.count(" & ") + 1 for line in source.splitlines() if line.endswith(r"\\")} == {width}


def test_the_paper_table_has_bold_loadings_and_its_note():
    rows = correlated(60, 8)
    save(rows)
    done = pca("components", "data.csv", "--scale", "-k", 3, "--show", "paper", "--digits", 3, "-o", "t.tex")
    source = Path("t.tex").read_text()
    values, vectors = np.linalg.eigh(np.corrcoef(rows.T))
    sizes = np.abs(vectors * np.sqrt(values))[:, -3:].round(3)
    bold = re.findall(r"\\textbf\{\\boldmath (?:\$-\$)?([\d.]+)\}", source)
    assert sorted(map(float, bold)) == sorted(sizes[sizes >= 0.4])
    assert source.count(r"\midrule") == 2
    assert "n = 60" in source
    assert "are in bold" in source
    assert "warning" not in done.stderr


@pytest.mark.parametrize(("name", "is_warned"), [("température", False), ("温度", True)])
def test_characters_that_pdflatex_lacks_get_a_warning(name, is_warned):
    save(correlated(20, 3), names=[name, "b", "c"])
    done = pca("components", "data.csv", "--scale", "--show", "loadings", "-o", "t.tex")
    assert ("pdfLaTeX" in done.stderr) == is_warned
    assert name in Path("t.tex").read_text()
