"""Suffixes that a command cannot write, and a file that is given without a command."""

import re
import shlex
from pathlib import Path

import pytest

from tests.helpers import IRIS, correlated, pca, save

NEVER_WRITTEN = ["h5ad", "RDS", "sav", "mat", "npy", "docx", "h5ad.gz"]


@pytest.mark.parametrize(
    ("command", "suffixes"),
    [
        ("fit -o", ["tex", "csv", "png"]),
        ("components -o", ["tiff", "eps", "jpg", "pdf"]),
        ("compare-sklearn -o", ["tif", "svg"]),
        ("project -o", ["tex", "md", "tiff"]),
        ("project -k 2 --summary", ["tex", "csv"]),
        ("plot -o", ["tex", "csv", "xlsx"]),
        ("report -o", ["tex", "pdf"]),
        ("components --format csv -o", ["tex"]),
    ],
)
def test_a_format_that_cannot_be_written_is_refused_before_the_data_is_read(command, suffixes):
    for suffix in (*suffixes, *NEVER_WRITTEN):
        done = pca(*command.split(), f"out.{suffix}", "absent.csv", status=2)
        assert "cannot" in done.stderr
        assert "absent.csv" not in done.stderr
        assert not Path(f"out.{suffix}").exists()


@pytest.mark.parametrize("name", ["scores.txt", "scores.v2", "scores"])
def test_a_suffix_that_names_no_format_gets_the_default(name):
    save(correlated(10, 3))
    pca("project", "data.csv", "-k", 2, "-o", name)
    assert Path(name).read_text().startswith("PC1,PC2\n")


def test_a_file_without_a_command_is_offered_commands_that_work():
    save(correlated(20, 3), "my wine.csv")
    offered = re.findall("`pca (.*?)`", pca("my wine.csv", status=2).stderr)
    assert offered == ["report 'my wine.csv' -o report.html", "components 'my wine.csv'"]
    for command in offered:
        pca(*shlex.split(command))


def test_a_misspelt_command_is_not_taken_for_a_file():
    assert "Did you mean 'components'" in pca("componets", status=2).stderr


def test_a_model_that_is_given_as_data_gets_the_option_for_models():
    pca("fit", IRIS, "-o", "model.json")
    assert "with -m" in pca("project", IRIS, "model.json", status=1).stderr
