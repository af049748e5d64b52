"""What a user can choose. Each field is the option, and the Python keyword, of its name."""

from pca_cli.settings.fitting import Fitting, Solver
from pca_cli.settings.reading import Reading

__all__ = ["Fitting", "Reading", "Solver"]
