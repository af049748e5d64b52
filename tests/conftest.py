import importlib
import logging
import pkgutil

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import pca_cli

# Hypothesis draws on the constants of loaded modules, so its examples would depend on which tests ran before.
for module in pkgutil.walk_packages(pca_cli.__path__, "pca_cli."):
    importlib.import_module(module.name)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
threadpool_limits(1, user_api="blas")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch, caplog):
    """Each test runs in an empty folder, with the log in `caplog`."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "pca_cli")
