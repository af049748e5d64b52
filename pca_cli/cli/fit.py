"""The command `pca fit`, which saves a new or updated model."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pca_cli import log
from pca_cli.cli.options import Shared
from pca_cli.cli.start import parse_options, set_up, start
from pca_cli.settings.checks import require
from pca_cli.settings.options import Reuse
from pca_cli.streams.suffixes import format_of

if TYPE_CHECKING:
    from pca_cli.results.analysis import Analysis


def fit(
    shared: Shared,
    updatable: Annotated[
        bool, Option("--updatable", help="Save the covariance too, so that --update can add rows later.")
    ] = False,
    update: Annotated[
        str | None,
        Option(
            metavar="MODEL", help="Add the rows of DATA to this model, which must have been fitted with --updatable."
        ),
    ] = None,
) -> None:
    """Find the principal components, and write them as a JSON model."""
    require(not shared.model, "fit makes a new model, so it takes no -m. To add rows to a model, use --update.")
    format_of(shared.output, "fit", "json")
    analysis = start(shared, needs_rows=False, updatable=updatable) if update is None else _update_model(shared, update)

    from pca_cli.files.model_json import write_model
    from pca_cli.streams.output import is_terminal

    if shared.output is None and is_terminal(None):
        log.info("To save the model, add -o model.json. To see the components, run pca components.")
    else:
        write_model(analysis.calibrated_model(), shared.output)


def _update_model(shared: Shared, path: str) -> "Analysis":
    """Read the model at `path`, and return it updated with the rows of DATA."""
    reading = Reuse.from_options(parse_options(shared), "--update", may_adjust=False).reading
    paths = shared.data or []
    require(paths, "DATA is missing. Name the files to add.")
    # The output may overwrite the old model, because that is read completely before anything is written.
    set_up(shared, [*shared.inputs, path if path == "-" else None])

    from pca_cli.files.model_json import read_model
    from pca_cli.results.analysis import Analysis

    return Analysis(read_model(path)).updated(paths, reading)
