"""Adding rows to a model, unless it has them already or they are unlike its own."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices
from pca_cli.core.model import Model
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.projection import Projected
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes import account
from pca_cli.passes.digests import Digests, group_digests, repeated_group_doubts
from pca_cli.passes.fit import Fit, fit_summary
from pca_cli.passes.held_rows import Sampled
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.passes.preprocessing import Facts, Preprocessing
from pca_cli.passes.summing import sum_up
from pca_cli.settings.fitting import Fitting
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.settings.reading import Reading
from pca_cli.tables.blocks import Block
from pca_cli.tables.doubts.doubt import Doubt, stop_for
from pca_cli.tables.doubts.repeats import repeated_file_doubts
from pca_cli.tables.stack import Member
from pca_cli.values import Sum, replace
from pca_cli.wording import counted, option


class _Flagged(Sum):
    by_file: dict[int, Indices]  # the rows that were flagged, and those that were checked

    @classmethod
    def of(cls, model: Model, limits: Limits, read: Block, prepared: Block) -> "_Flagged":
        with np.errstate(over="ignore", invalid="ignore"):
            distances = Projected(model.decomposition, prepared.values, model.preparation.missing).distances
            worst = distances.excess(np.array(limits)).max(axis=1)
        return cls({read.origin.number: np.array([np.sum(worst > 1), np.sum(~np.isnan(worst))])})

    def doubts(self, members: Sequence[Member]) -> Iterator[Doubt]:
        for number, (flagged, checked) in self.by_file.items():
            if flagged > checked / 2:
                name = members[number].label
                seen = f"The model flags {flagged:,} of the {counted(checked, 'row')} of {name}"
                yield Doubt(
                    "drift", f"{seen}, and would learn to take them for normal", "Look at them with pca report -m"
                )


def update_model(model: Model, data: Sequence[Any], reading: Reading) -> Fit:
    """The model that one fit of its rows and these would give. `model` is calibrated."""
    earlier = model.provenance
    if earlier.summary is None or model.monitoring is None:
        raise PcaError(f"This model holds no summary of its rows to add to. Fit it once with {option('updatable')}.")
    dataset, _ = open_new_rows(model, data, reading)
    dataset.table.locate(list(filter(None, [model.preparation.row_weights])))
    members = dataset.files.members
    stop_for(repeated_file_doubts(dataset.files), reading.accept)
    groups = dataset.groups.keys if dataset.groups else ()
    stop_for(repeated_group_doubts(groups, earlier.group_digests), reading.accept)
    if groups and earlier.shaping.from_format_3:
        log.warning("This model began in format 3, which kept no record of its groups, so a repeat may go unseen.")

    fitting = _fitting_of(model)
    limits = Limits.for_new_rows(model.decomposition, model.monitoring, DEFAULT_ALPHA)
    preprocessing = Preprocessing(model.preparation, is_new=True, observers=[partial(_Flagged.of, model, limits)])
    added = sum_up(dataset, preprocessing, fitting)
    assert isinstance(added.total, Summary), "no method that holds rows can be updated"
    check_new_rows(model, dataset, Facts(added.notes))
    digests = added.notes[Digests]
    stop_for([*digests.doubts(members, earlier.digests), *added.notes[_Flagged].doubts(members)], reading.accept)

    sampled = Sampled.of_summary(earlier.summary + added.total, added.notes[RowSample], fitting, dataset.threads)
    fit = fit_summary(sampled, model.preparation, fitting, earlier.solver, dataset.threads)
    fit = fit.recording(
        conventions=earlier.conventions,
        shaping=earlier.shaping,
        types=earlier.types,
        names=earlier.names,
        digests=tuple(dict.fromkeys(earlier.digests + digests.texts)),
        group_digests=tuple(dict.fromkeys([*earlier.group_digests, *group_digests(groups)])),
    )
    before = model.decomposition.n_samples
    log.info(f"Added {counted(len(added.total), 'row')} to the model's {before:,}.")
    account.tell_fit(fit.model)
    calibrator = replace(fit.calibrator, earlier_q=model.monitoring.ordinary_q(model.decomposition))
    return replace(fit, calibrator=replace(calibrator, earlier=(model.monitoring.character, before)))


def _fitting_of(model: Model) -> Fitting:
    """The settings that fit it again from a summary."""
    rotation = model.decomposition.rotation
    return Fitting(
        k=model.provenance.target.k,
        variance=model.provenance.target.variance,
        scale=model.decomposition.scale is not None,
        missing=model.preparation.missing,
        updatable=True,
        rotate=rotation.name if rotation else None,
        flip=model.provenance.flipped,
    )
