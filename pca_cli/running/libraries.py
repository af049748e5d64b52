"""Libraries that come with an extra."""

from importlib import import_module
from typing import Any

from pca_cli.errors import PcaError


def optional_library(module: str, purpose: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        install = f"In a clone, run: pip install '.[{extra}]'"
        raise PcaError(f"{purpose} needs the extra pca-cli[{extra}]. {install}") from None
