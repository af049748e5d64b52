"""Adds new rows to a model, after checking that they are not repeats and that they resemble the fitted rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli import log
from pca_cli.core.model import Model
from pca_cli.core.monitoring.calibration import BeforeUpdate
from pca_cli.core.monitoring.limits import Limits
from pca_cli.core.monitoring.sample import RowSample
from pca_cli.core.projection import Projected
from pca_cli.core.summary.summary import Summary
from pca_cli.errors import PcaError
from pca_cli.passes import fit_log
from pca_cli.passes.alarm_counts import AlarmCounter, AlarmCounts, effective_share, false_alarm_rate
from pca_cli.passes.causes import Causes
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.digests import Digests, check_repeated_groups, group_digests
from pca_cli.passes.far_rows import FarRows, check_far_rows
from pca_cli.passes.fit import Fit, fit_summary
from pca_cli.passes.held_rows import FitInput
from pca_cli.passes.new_rows import check_new_rows, open_new_rows
from pca_cli.passes.preprocessing import PassCounts, Preprocessing
from pca_cli.passes.row_labels import label_column
from pca_cli.passes.summing import summarise_rows
from pca_cli.passes.verdicts import Verdicts, cause_sentence, empty_columns_clause, start_sentence
from pca_cli.settings.fitting import FitSettings
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.settings.reading import ReadSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.failed_check import FailedCheck, stop_unless_accepted
from pca_cli.tables.checks.repeats import check_repeated_files
from pca_cli.tables.columns.roles import labels_first
from pca_cli.values import Sum, replace
from pca_cli.wording import counted, listed, option


class _CheckedRows(Sum):
    """The result of checking new rows against the model's limits, which is added up over the blocks."""

    alarms: AlarmCounts
    far_rows: FarRows


def update_model(model: Model, data: Sequence[Any], reading: ReadSettings) -> Fit:
    """Return the fit that the model's rows and the new rows would give together. `model` must be calibrated."""
    earlier = model.provenance
    if earlier.summary is None or model.monitoring is None:
        raise PcaError(
            f"This model was saved without {option('updatable')}, so rows cannot be added to it. "
            f"Fit the original data again with {option('updatable')}."
        )
    dataset, other_columns = open_new_rows(model, data, reading)
    dataset.table.locate(list(filter(None, [model.preparation.row_weights])))
    members = dataset.files.members
    stop_unless_accepted(check_repeated_files(dataset.files), reading.accept)
    groups = dataset.groups.keys if dataset.groups else ()
    stop_unless_accepted(check_repeated_groups(groups, earlier.group_digests), reading.accept)
    if groups and earlier.shaping.from_format_3:
        log.warning("This model began in format 3, which kept no record of its groups, so a repeat may go unseen.")

    fitting = _fit_settings_of(model)
    limits = Limits.for_new_rows(model.decomposition, model.monitoring, DEFAULT_ALPHA)
    label = label_column(dataset.table, other_columns, numbers_will_do=True)
    alarm_counter = AlarmCounter.of(model, dataset, other_columns, label)
    preprocessing = Preprocessing(
        model.preparation,
        others=alarm_counter.needed,
        is_new=True,
        is_update=True,
        observers=[partial(_check_rows, alarm_counter, limits)],
    )
    added = summarise_rows(dataset, preprocessing, fitting)
    assert isinstance(added.total, Summary), "no method that holds rows can be updated"
    check_new_rows(model, dataset, PassCounts(added.notes), is_update=True)
    digests = added.notes[Digests]
    checked = added.notes[_CheckedRows]
    verdicts = alarm_counter.verdicts(
        checked.alarms, false_alarm_rate(limits, DEFAULT_ALPHA), effective_share(model.monitoring)
    )
    if min(limits) < np.inf:
        _log_verdicts(verdicts)
    else:
        log.warning("The model has no limits, so the new rows could not be checked for a fault.")
    drift = list(_check_drift(verdicts)) or list(
        _check_far_rows(checked.far_rows, alarm_counter, dataset, other_columns)
    )
    stop_unless_accepted([*digests.failed_checks(members, earlier.digests), *drift], reading.accept)

    fit_input = FitInput.of_summary(earlier.summary + added.total, added.notes[RowSample], fitting, dataset.threads)
    fit = fit_summary(fit_input, model.preparation, fitting, earlier.solver, dataset.threads)
    fit = fit.with_provenance(
        conventions=earlier.conventions,
        shaping=earlier.shaping,
        types=earlier.types,
        names=earlier.names,
        renames=earlier.renames,
        mostly_missing=earlier.mostly_missing,
        digests=tuple(dict.fromkeys(earlier.digests + digests.texts)),
        group_digests=tuple(dict.fromkeys([*earlier.group_digests, *group_digests(groups)])),
    )
    before = model.decomposition.n_samples
    log.info(f"Added {counted(len(added.total), 'row')} to the model's {before:,}.")
    fit_log.log_fit(fit.model)
    return replace(fit, calibrator=replace(fit.calibrator, before=BeforeUpdate(model.decomposition, model.monitoring)))


def _check_rows(alarm_counter: AlarmCounter, limits: Limits, read: Block, prepared: Block) -> _CheckedRows:
    model = alarm_counter.model
    with np.errstate(over="ignore", invalid="ignore"):
        rows = Projected(model.decomposition, prepared.values, model.preparation.missing, prepared.is_undefined)
        excess = rows.distances.excess(np.array(limits))
        alarms = alarm_counter.count(prepared, excess, Causes.of(rows, excess))
        return _CheckedRows(alarms, FarRows.of(alarm_counter, prepared, rows, excess))


def _log_verdicts(verdicts: Verdicts) -> None:
    total = verdicts.total
    unchecked = f" Another {total.unchecked:,} could not be checked, for missing values." if total.unchecked else ""
    log.info(
        f"The model flags {total.flagged:,} of {counted(total.checked, 'new row')} ({total.flagged_share:.1%}); "
        f"chance alone would flag about {total.false_alarm_rate:.0%}.{unchecked}"
    )
    without_rows = [verdict.source for verdict in verdicts.files if not verdict.rows and not verdict.left_out]
    if without_rows:
        log.warning(f"There are no rows to add in {listed(without_rows)}.")
    filtered = [verdict.source for verdict in verdicts.files if not verdict.rows and verdict.left_out]
    if filtered:
        log.warning(f"The filter left out every row of {listed(filtered)}.")


def _check_drift(verdicts: Verdicts) -> Iterator[FailedCheck]:
    """Yield a failed check for each file that has drifted or has an empty column.

    If no file has drifted, the files are also tested together, since each may be too small to fail alone.
    """
    advice = "Look at the rows with pca report -m"
    for verdict in verdicts.files:
        if verdict.empty_columns:
            yield FailedCheck("drift", f"In {verdict.source}, {empty_columns_clause(verdict)}", "Leave that file out")
    drifted = [verdict for verdict in verdicts.files if verdict.has_drifted]
    if not drifted and verdicts.total.has_drifted:
        drifted = [replace(verdicts.total, source="the new files")]
    for verdict in drifted:
        seen = (
            f"The model flags {verdict.flagged:,} of the {counted(verdict.checked, 'row')} of {verdict.source} "
            f"({verdict.flagged_share:.0%}), and an update would treat them as normal"
        )
        start = start_sentence(str(verdict.start)) if verdict.start else ""
        yield FailedCheck("drift", seen, " ".join(filter(None, [cause_sentence(verdict), start, advice])))


def _check_far_rows(
    far: FarRows, alarm_counter: AlarmCounter, dataset: Dataset, other_columns: Sequence[str]
) -> Iterator[FailedCheck]:
    """Check for far rows. --drop-rows and --where act before grouping, so neither is offered for the groups of --by."""
    in_files = [name for name in other_columns if name in dataset.files.names]
    can_drop_by_label = not dataset.groups and labels_first(in_files, dataset.files)[:1] == [alarm_counter.label]
    can_filter = not dataset.groups and not alarm_counter.model.preparation.steps
    return check_far_rows(far, alarm_counter, can_drop_by_label, can_filter)


def _fit_settings_of(model: Model) -> FitSettings:
    """Return the settings that refit the model from a summary."""
    rotation = model.decomposition.rotation
    return FitSettings(
        k=model.provenance.target.k,
        variance=model.provenance.target.variance,
        scale=model.decomposition.scale is not None,
        missing=model.preparation.missing,
        updatable=True,
        rotate=rotation.name if rotation else None,
        flip=model.provenance.flipped,
    )
