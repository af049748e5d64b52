"""Libraries that come with an extra."""

from importlib import import_module
from typing import Any

from pca_cli.errors import PcaError
from pca_cli.running.machine import address_limit


def optional_library(module: str, purpose: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        if address_limit() and not isinstance(error, ModuleNotFoundError):  # it is there, but has no room
            raise
        install = f"In a clone, run: pip install '.[{extra}]'"
        raise PcaError(f"{purpose} needs the extra pca-cli[{extra}]. {install}") from None
