"""Drive the installed Chromium or Firefox through Selenium. Nothing is downloaded, and only local files are opened."""

import base64
import io
import os
import shutil
from pathlib import Path

from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.command import Command
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {  # the names that the browser may have, and its driver
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
)
FIREFOX_PREFERENCES = {  # geckodriver already turns off updates and telemetry
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "widget.gtk.overlay-scrollbars.enabled": True,
}


def installed(name):
    """Return the paths of the browser and its driver, or None if either is missing."""
    browsers, driver = PROGRAMS[name]
    paths = next(filter(None, map(shutil.which, browsers)), None), shutil.which(driver)
    return paths if all(paths) else None


def _start(name):
    paths = installed(name)
    if not paths:
        raise FileNotFoundError(f"{name} and {PROGRAMS[name][1]} must be on the PATH.")
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    options = webdriver.FirefoxOptions() if name == "firefox" else webdriver.ChromeOptions()
    options.binary_location, driver = paths
    options.enable_bidi = True  # a viewport, unlike a window, can be as narrow as a phone
    if name == "firefox":
        options.add_argument("-headless")
        options.preferences.update(FIREFOX_PREFERENCES)
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options.arguments.extend(CHROMIUM_FLAGS)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root otherwise
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Browser:
    def __init__(self, name):
        self.driver = _start(name)
        self.errors = []
        self.driver.script.add_javascript_error_handler(self.errors.append)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.driver.quit()

    def open(self, path, width=1280, height=900, wait_for=".point"):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get(Path(path).resolve().as_uri())
        self.wait_for(wait_for)

    def wait_for(self, selector):
        WebDriverWait(self.driver, 60, poll_frequency=0.05).until(lambda _: self.element(selector))

    def element(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """Return the element's visible text, which is empty if it is hidden."""
        return self.element(selector).text

    def each(self, selector, expression):
        """Evaluate a JavaScript expression of `e` for each element that matches."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.driver.execute_script(script, selector)

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def centres(self, selector):
        return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in self.boxes(selector)]

    def choose(self, selector, option):
        """Choose the first option whose text starts with `option`."""
        texts = self.each(f"{selector} option", "e.text")
        Select(self.element(selector)).select_by_index([text.startswith(option) for text in texts].index(True))

    def search(self, text):
        """Search, and return the answer. Only the last letter is typed, since each letter starts a search."""
        box = self.element("#search")
        self.driver.execute_script("arguments[0].value = arguments[1]", box, text[:-1])
        box.send_keys(Keys.END, text[-1])
        return self.text("#outcome")

    def press(self, key):
        webdriver.ActionChains(self.driver).send_keys(key).perform()

    def hover(self, place):
        self._point("mouse", place)

    def tap(self, place):
        self._point("touch", place, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def _point(self, kind, place, *actions):
        # Selenium's own actions would round the place to whole pixels.
        move = {"type": "pointerMove", "x": place[0], "y": place[1], "duration": 0}
        pointer = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": [move, *actions]}
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [pointer]})

    def printed(self):
        return PdfReader(io.BytesIO(base64.b64decode(self.driver.print_page())))
