"""The docs are run as written.

Every `sh`, `python` and `make` block runs, in order, in a copy of the project's data. A `console` block
runs too, and its output must be what the page shows. A `bash` block is one that needs a clone or a cluster,
and a `py` block needs scanpy, which cannot be installed beside pandas 3 before Python 3.13.
"""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ENV, ROOT, SAMPLES, bash

BLOCK = re.compile(r"^```(sh|console|python|make)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def words(text):
    """Step counts can differ by one between processors."""
    return re.sub(r"up to \d+ steps?|[─-╿]", " ", text).split()


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples(page):
    shutil.copytree(SAMPLES, "sample_data")
    Path("docs/images").mkdir(parents=True)
    for language, code in BLOCK.findall(page.read_text()):
        if language == "make":
            Path("Makefile").write_text(code)
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], env=ENV, check=True)
        elif language == "sh":
            done = bash(f"set -e\n{code}")
            assert done.returncode == 0, done.stderr
        else:
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                assert words(bash(f"exec 2>&1\n{command}").stdout) == words(shown)


def test_the_command_reference_is_up_to_date():
    current = runpy.run_path(str(ROOT / "scripts/make_reference.py"))["reference"]()
    assert words((ROOT / "docs/commands.md").read_text()) == words(current), "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
