"""pca fit"""

from pca_cli.cli.messages import log
from pca_cli.cli.options import Shared
from pca_cli.cli.start import start
from pca_cli.settings import require


def fit(shared: Shared) -> None:
    """Find the principal components, and write them as a JSON model."""
    require(not shared.model, "fit makes a new model, so it takes no -m. To add rows to a model, use --update.")
    model = start(shared, needs_rows=False).model

    from pca_cli.files.model_json import save_model
    from pca_cli.files.output import is_terminal

    if shared.output is None and is_terminal(None):
        log.info("To save the model, add -o model.json. To see the components, run pca components.")
    else:
        save_model(model, shared.output)
