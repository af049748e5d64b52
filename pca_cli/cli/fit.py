"""pca fit"""

from typing import Annotated

from typer import Option

from pca_cli import log
from pca_cli.cli.options import Shared, Text
from pca_cli.cli.start import reading_of, refuse_fitting_options, set_up, start
from pca_cli.files.formats import format_of
from pca_cli.settings import require


def fit(
    shared: Shared,
    updatable: Annotated[bool, Option("--updatable", help="Keep in the model what --update needs.")] = False,
    update: Annotated[Text, Option(metavar="MODEL", help="Add DATA to the rows of an updatable model.")] = None,
) -> None:
    """Find the principal components, and write them as a JSON model."""
    require(not shared.model, "fit makes a new model, so it takes no -m. To add rows to a model, use --update.")
    format_of(shared.output, "fit", "json")
    if update is None:
        model = start(shared, needs_rows=False, updatable=updatable).model
    else:
        refuse_fitting_options(shared, "--update")
        paths, reading = shared.data or [], reading_of(shared)
        require(paths, "DATA is missing. Name the files to add.")
        # The new model may take the place of the old one, which is read whole before anything is written.
        set_up(shared, [*paths, update if update == "-" else None])

    from pca_cli import fitting
    from pca_cli.files.model_json import load_model, save_model
    from pca_cli.files.output import is_terminal

    if update is not None:
        model = fitting.update(load_model(update), *paths, reading=reading)
    if shared.output is None and is_terminal(None):
        log.info("To save the model, add -o model.json. To see the components, run pca components.")
    else:
        save_model(model, shared.output)
