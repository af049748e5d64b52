"""The parallel map, and settings that several threads hold at once."""

import threading
from contextlib import contextmanager
from itertools import count

import pytest

from pca_cli.running import threads
from pca_cli.running.threads import TemporarySetting, Threads


@pytest.mark.parametrize(("jobs", "expected"), [(None, 6), (3, 3), (100, 16)])
def test_there_is_a_thread_for_each_job_or_core_up_to_sixteen(jobs, expected, monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: 6)
    assert Threads.for_jobs(jobs).count == expected


@pytest.mark.parametrize(("jobs", "items", "uses_the_pool"), [(1, 5, False), (2, 1, False), (2, 5, True)])
def test_one_job_or_one_item_stays_in_the_callers_thread(jobs, items, uses_the_pool):
    results = list(Threads(jobs)(lambda item: (item, threading.current_thread()), range(items)))
    assert [item for item, _ in results] == list(range(items))
    assert {thread is not threading.current_thread() for _, thread in results} == {uses_the_pool}


def test_no_more_items_are_taken_than_run_or_wait_in_line():
    items = count()
    next(Threads(3, queued=2)(str, items))
    assert next(items) == 3 + 2


def test_the_first_to_enter_makes_the_change_and_the_last_to_leave_undoes_it():
    events = []

    @contextmanager
    def change():
        events.append("made")
        yield
        events.append("undone")

    setting = TemporarySetting(change)
    with setting:
        assert events == ["made"]
        with setting:
            assert events == ["made"]
        assert events == ["made"]
    assert events == ["made", "undone"]
