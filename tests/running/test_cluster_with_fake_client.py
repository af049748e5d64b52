"""Adding up the results of tasks on a cluster, for which a client that works in this process stands in."""

import platform
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from itertools import count
from unittest import mock

import distributed
import pytest

from pca_cli import __version__
from pca_cli.errors import PcaError
from pca_cli.running import cluster


def run_at_once(function, *columns, **options):
    futures = []
    for arguments in zip(*columns, strict=True):
        futures.append(Future())
        futures[-1].set_result(function(*(each.result() if isinstance(each, Future) else each for each in arguments)))
    return futures


@pytest.fixture
def client(monkeypatch):
    node = {"host": {"python": platform.python_version()}}
    client = mock.MagicMock()
    client.__exit__.return_value = False
    client.map = run_at_once
    client.get_versions.return_value = {"scheduler": node, "workers": {"worker 1": node}}
    client.run = lambda function: {"worker 1": function()}
    client.run_on_scheduler = lambda function: function()
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: client)
    return client


@pytest.mark.parametrize("letters", ["a", "ab", "abcde", "abcdefg"])
def test_every_result_is_added_once_and_in_order(letters, client):
    assert cluster.add_up_on_cluster([partial(str, letter) for letter in letters], "unused") == letters


@pytest.mark.parametrize(("version", "complaint"), [("0.0.1", "has pca-cli 0.0.1"), (None, "has no pca-cli")])
def test_a_worker_needs_our_version(version, complaint, client):
    client.run = lambda function: {"worker 1": __version__, "worker 2": version}
    with pytest.raises(PcaError, match=f"worker 2 {complaint}"):
        cluster.add_up_on_cluster([str], "unused")


def test_a_node_without_the_package_says_so(client, monkeypatch):
    monkeypatch.setattr(cluster.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(PcaError, match="has no pca-cli"):
        cluster.add_up_on_cluster([str], "unused")


@pytest.mark.parametrize(
    ("seconds", "gives_up"), [(cluster.WORKER_SECONDS - 5, False), (cluster.WORKER_SECONDS + 5, True)]
)
def test_lost_workers_are_awaited_for_a_limited_time(seconds, gives_up, client, monkeypatch):
    future = mock.Mock(**{"done.return_value": False, "result.side_effect": [TimeoutError] * seconds + ["a", "a"]})
    client.map = lambda *_, **__: [future]
    client.nthreads = dict
    monkeypatch.setattr(cluster, "monotonic", count(1000).__next__)  # each wait takes a second
    with pytest.raises(PcaError, match="no workers left") if gives_up else nullcontext():
        assert cluster.add_up_on_cluster([str], "unused") == "a"
