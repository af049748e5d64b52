"""Write docs/images/report.png: the top of the report on the wines, as Chromium shows it."""

import sys
import tempfile
from pathlib import Path

import pca_cli as pca

ROOT = Path(__file__).parent.parent

if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    from tests.browsers import Browser

    with tempfile.TemporaryDirectory() as folder, Browser("chromium") as browser:
        page = Path(folder, "report.html")
        page.write_text(pca.fit(ROOT / "sample_data/wine.csv", scale=True, k="auto").report(), "utf-8")
        browser.open(page, width=840, height=900)
        browser.driver.save_screenshot(ROOT / "docs/images/report.png")
