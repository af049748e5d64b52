"""What goes to standard error, on a terminal and off it."""

import io
import logging
import os
import sys
from itertools import count

import pytest

from pca_cli import log
from pca_cli.cli import messages
from pca_cli.running import progress


@pytest.fixture(autouse=True)
def own_log(monkeypatch):
    monkeypatch.setattr(log, "logger", logging.Logger("pca"))
    monkeypatch.setattr(progress, "display", progress.no_display)


def terminal(monkeypatch):
    """Make standard error a colour terminal, and return the stream that receives its text."""
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(os, "isatty", lambda descriptor: descriptor == 2)
    monkeypatch.setattr(os, "environ", {"TERM": "xterm", "COLUMNS": "100"})
    monkeypatch.setattr(messages, "monotonic", count(step=0.4 * messages.PROGRESS_DELAY).__next__)
    return screen


@pytest.mark.parametrize(("quiet", "expected"), [(False, "Read.\nwarning: Odd.\n"), (True, "warning: Odd.\n")])
def test_quiet_keeps_only_the_warnings(quiet, expected, capsys, monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda descriptor: False)
    messages.show_log(quiet)
    log.info("Read.")
    log.warning("Odd.")
    assert capsys.readouterr().err == expected
    assert progress.display is progress.no_display


def test_an_error_is_coloured_on_a_terminal(monkeypatch):
    screen = terminal(monkeypatch)
    messages.show_error("Bad.")
    assert screen.getvalue() == "\x1b[1;31merror: \x1b[0mBad.\n"


def shown_after(steps, monkeypatch, total=10, unit="steps", quiet=False):
    screen = terminal(monkeypatch)
    messages.show_log(quiet)
    with progress.task("Reading", total, unit) as advance:
        for _ in range(steps):
            advance(1)
    return screen.getvalue()


def test_short_or_quiet_work_shows_no_bar(monkeypatch):
    assert shown_after(5, monkeypatch, quiet=True) == ""
    assert shown_after(2, monkeypatch) == ""


@pytest.mark.parametrize(("unit", "is_in_bytes"), [("steps", False), ("bytes", True)])
def test_longer_work_shows_a_bar_and_gives_the_cursor_back(unit, is_in_bytes, monkeypatch):
    text = shown_after(5, monkeypatch, unit=unit)
    assert "5/10" in text
    assert ("5/10 bytes" in text) == is_in_bytes
    assert text.count("\x1b[?25l") == text.count("\x1b[?25h") == 1


@pytest.mark.parametrize(("total", "shows_time_left"), [(10, True), (None, False)])
def test_the_time_left_is_shown_only_if_the_total_is_known(total, shows_time_left, monkeypatch):
    monkeypatch.setattr("rich.progress.TimeRemainingColumn", lambda: "time left")
    assert ("time left" in shown_after(5, monkeypatch, total)) == shows_time_left


def test_nested_work_shares_one_bar(monkeypatch):
    screen = terminal(monkeypatch)
    messages.show_log(quiet=False)
    with progress.task("Outer", 5) as outer, progress.task("Inner", 5) as inner:
        for advance in outer, outer, outer, inner, inner, inner:
            advance(1)
    assert "Outer" in screen.getvalue()
    assert "Inner" not in screen.getvalue()


def test_a_message_clears_the_line_of_a_bar_first(monkeypatch):
    screen = terminal(monkeypatch)
    messages.show_log(quiet=False)
    with progress.task("Reading", 5) as advance:
        for _ in range(3):
            advance(1)
        log.info("Halfway.")
    assert "\x1b[2KHalfway.\n" in screen.getvalue()
