"""Write docs/images/report.png: the top of the report on the wines, as Chromium shows it."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import pca_cli as pca

ROOT = Path(__file__).parent.parent

if __name__ == "__main__":
    page = pca.fit(ROOT / "sample_data/wine.csv", scale=True, k="auto").report()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
        )
        tab = browser.new_page(viewport={"width": 840, "height": 900})
        tab.set_content(page)
        tab.locator(".point").first.wait_for()
        tab.screenshot(path=ROOT / "docs/images/report.png")
