"""A model and the rows to use it on, whether it was fitted just now or loaded. Every command starts here."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pca_cli.core.covariance import Covariance
from pca_cli.core.model import Model
from pca_cli.files.blocks import Block, Request, locate
from pca_cli.files.metadata import Join, Matches, Metadata
from pca_cli.files.model_json import load_model
from pca_cli.files.names import Names
from pca_cli.files.roles import Role
from pca_cli.files.sources import display_name
from pca_cli.files.table import Table
from pca_cli.fitting import fit_table
from pca_cli.settings import Fitting, MissingPolicy, Reading, Solver
from pca_cli.wording import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extras:
    """Some of the columns beside the analysed ones: carried by the data, or joined from --meta."""

    names: Sequence[str]
    join: Join | None

    @property
    def from_data(self) -> list[str]:
        """The columns to read as text."""
        if not self.join:
            return list(self.names)
        return list(dict.fromkeys([self.join.key, *(name for name in self.names if name not in self.join.names)]))

    def cells(self, block: Block) -> tuple[dict[str, list[str]], Matches]:
        joined, matches = self.join.look_up(block.text[self.join.key]) if self.join else ({}, Matches())
        columns = block.text | joined
        return {name: columns[name] for name in self.names}, matches

    def report(self, matches: Matches) -> None:
        if self.join:
            self.join.report(matches)


@dataclass(frozen=True)
class Analysis:
    model: Model
    table: Table | None = None
    carried: Sequence[str] = ()
    join: Join | None = None
    covariance: Covariance | None = None  # only if the model was fitted just now

    @classmethod
    def fitted(
        cls, paths: Sequence[str], reading: Reading, fitting: Fitting, solver: Solver, meta: str | None, keep: bool
    ) -> "Analysis":
        metadata = Metadata(meta, reading.encoding) if meta else None
        table = Table(paths, reading, exclude=fitting.exclude)
        fit = fit_table(table, fitting, solver, metadata.id_name if metadata else None, keep)
        carried = [name for name, role in fit.roles.items() if role not in (Role.ANALYSED, Role.EMPTY)]
        join = Join(metadata, table.names, carried) if metadata else None
        return cls(fit.model, table, carried, join, fit.covariance)

    @classmethod
    def loaded(cls, path: str, k: int | None, missing: MissingPolicy | None) -> "Analysis":
        model = load_model(path)
        if k and k > model.k:
            log.warning(f"The model has only {counted(model.k, 'component')}, not {k}.")
        if k and k < model.k:
            model = model.first(k)
        if missing:
            model = replace(model, preparation=replace(model.preparation, missing=missing))
        log.info(
            f"Model from {display_name(path)}: {counted(model.k, 'component')} of {len(model.columns):,} columns, "
            f"{model.shares.sum():.1%} of the variance of {model.n_samples:,} rows."
        )
        return cls(model)

    def on(self, paths: Sequence[str], reading: Reading, meta: str | None) -> "Analysis":
        """The same model, with new rows."""
        model, preparation = self.model, self.model.preparation
        reading = replace(reading, na=(*preparation.na, *reading.na), expects_decimal_comma=preparation.decimal_comma)
        table = Table(
            paths, reading, known=model.columns, may_transpose=preparation.transpose and not reading.scheduler
        )
        first = next(table.sheets())
        used = {*locate(model.columns, first.layout, first.origin), *Names(table.names).find_all(preparation.below_top)}
        carried = [name for position, name in enumerate(table.names) if position not in used]
        join = Join(Metadata(meta, reading.encoding), table.names, carried) if meta else None
        return Analysis(model, table, carried, join)

    @property
    def rows(self) -> Table:
        assert self.table, "the command should have asked for rows"
        return self.table

    @property
    def is_saved_model(self) -> bool:
        return self.covariance is None

    @property
    def extra_names(self) -> list[str]:
        return [*self.carried, *(self.join.names if self.join else ())]

    @property
    def all_names(self) -> Names:
        return Names([*self.rows.names, *(self.join.names if self.join else ())])

    def request(self, extras: Extras) -> Request:
        preparation = self.model.preparation
        return Request(self.model.columns, extras.from_data, preparation.missing != "error", preparation.log1p)
