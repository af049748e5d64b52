"""The log of a run."""

import logging

from pca_cli import log


def test_a_run_logs_each_message_once_and_records_its_level(caplog):
    with log.recording(earlier={"opened": logging.INFO}):
        log.info("opened")
        log.warning("odd")
        log.warning("odd")
        assert log.recorded_log() == {"opened": logging.INFO, "odd": logging.WARNING}
    assert caplog.messages == ["odd"]


def test_outside_a_run_every_message_is_logged_and_none_is_recorded(caplog):
    log.info("again")
    log.info("again")
    assert caplog.messages == ["again", "again"]
    assert log.recorded_log() == {}


def test_only_the_warnings_that_are_intercepted_stay_out_of_the_log(caplog):
    with log.recording(), log.intercepting_warnings(lambda message: message == "expected"):
        log.warning("expected")
        log.warning("unexpected")
    assert caplog.messages == ["unexpected"]
