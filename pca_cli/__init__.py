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
    from pca_cli.api.model import PcaModel
    from pca_cli.files.model_json import load_model as load
    from pca_cli.fitting import fit, update

__version__ = "0.3.0"
__all__ = ["PCA", "PcaError", "PcaModel", "fit", "load", "update"]

# Each is imported when it is first used, so that `pca --help` loads no NumPy.
_HOMES = {
    "PCA": ("api.estimator", "PCA"),
    "PcaModel": ("api.model", "PcaModel"),
    "fit": ("fitting", "fit"),
    "load": ("files.model_json", "load_model"),
    "update": ("fitting", "update"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _HOMES[name]
    return getattr(import_module(f"{__name__}.{module}"), attribute)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
