"""Importing optional libraries, which are installed with an extra such as pca-cli[dask]."""

from importlib import import_module
from typing import Any

from pca_cli.errors import PcaError


def optional_library(module: str, purpose: str, extra: str) -> Any:
    """Import a module. If it is not installed, raise an error that says which extra `purpose` needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        install = f"In a clone, run: pip install '.[{extra}]'"
        raise PcaError(f"{purpose} needs the extra pca-cli[{extra}]. {install}") from None
