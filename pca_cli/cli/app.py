"""The `pca` command, and its list of subcommands."""

from collections.abc import Callable
from typing import Annotated

import typer

from pca_cli import __version__
from pca_cli.cli import compare_sklearn, components, fit, plot, project, report
from pca_cli.cli.help import Command, PlainGroup
from pca_cli.cli.options import with_shared_options

# The function of each command, and the example that ends its help.
COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "fit": (fit.fit, "pca fit wine.csv --scale -k 3 -o model.json"),
    "components": (components.components, "pca components -m model.json --show loadings"),
    "project": (project.project, "zcat today.csv.gz | pca project - -m model.json > scores.csv"),
    "plot": (plot.plot, "pca plot wine.csv --scale --kind biplot --color cultivar -o biplot.png"),
    "report": (report.report, "pca report wine.csv --scale -o report.html"),
    "compare-sklearn": (compare_sklearn.compare_sklearn, "pca compare-sklearn wine.csv --scale"),
}


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"pca {__version__}")
        raise typer.Exit


def pca(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Principal component analysis of a table, by gradient ascent.

    Give any command a data file, and it finds the principal components of that file.

    To reuse components, save them with `pca fit -o model.json`, and give other commands `-m model.json`.
    """


app = typer.Typer(
    cls=PlainGroup,
    callback=pca,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: pca plot wine.csv --scale --color cultivar -o wine.png",
)
for name, (command, example) in COMMANDS.items():
    app.command(name, cls=Command, epilog=f"Example: {example}")(with_shared_options(command))
