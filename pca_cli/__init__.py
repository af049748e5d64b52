"""Principal component analysis of a table, by gradient ascent.

import pca_cli as pca

model = pca.fit("wine.csv", k=3, scale=True)
model.project()            # the scores, as a DataFrame
model.table("loadings")
model.plot(kind="biplot", color="cultivar")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pca_cli.errors import PcaError

if TYPE_CHECKING:
    from pca_cli.api.estimator import PCA
    from pca_cli.api.functions import fit, load, update
    from pca_cli.api.model import PcaModel

__version__ = "0.4.0"
__all__ = ["PCA", "PcaError", "PcaModel", "fit", "load", "update"]

# The module of each public name. A module is imported when it is first used, so that `pca --help` loads no NumPy.
_MODULES = {"PCA": "estimator", "PcaModel": "model", "fit": "functions", "load": "functions", "update": "functions"}

if not TYPE_CHECKING:  # a type checker that saw this function would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
