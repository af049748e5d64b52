"""The tables of how the columns that were not analysed go with the components."""

from collections.abc import Sequence

from pca_cli import log
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Cell, Display, ResultTable, p_as_shown
from pca_cli.results.supplementary import Test, relations, tests_of
from pca_cli.settings.tables import TableSettings
from pca_cli.wording import column_name, listed, option


def supplementary(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    header = ("column", "measure", "rows", *analysis.model.view.names)
    style = table_settings.style("z.3f")
    found = relations(analysis)
    rows: list[list[Cell]] = [[column_name(one.name), one.measure, one.rows, *one.strengths.tolist()] for one in found]
    shown = [
        (str(name), str(measure), f"{count:,}", *(format(it, style) for it in rest))
        for name, measure, count, *rest in rows
    ]
    return ResultTable(header, rows, Display(header, shown, words=(0, 1)))


def tests(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    header = ("column", "component", "measure", "value", "p", "p_holm")
    names = analysis.model.view.names
    every = tests_of(analysis.model, relations(analysis))
    listed_tests = [test for test in every if not test.has_shaped_the_fit]
    circular = listed(dict.fromkeys(test.relation.column for test in every if test.has_shaped_the_fit))
    if circular:
        log_summary = log.info if listed_tests else log.warning
        log_summary(
            f"These columns shaped the fit, so a test of them would be circular: {circular}. "
            f"For their r or eta2, use {option('show', 'supplementary')}."
        )
    rows: list[list[Cell]] = []
    shown = []
    for test in listed_tests:
        words = (column_name(test.relation.name), names[test.component], test.relation.measure)
        rows.append([*words, test.value, test.p, test.p_holm])
        p_values = ("" if p is None else p_as_shown(p, table_settings.digits or 3) for p in (test.p, test.p_holm))
        shown.append((*words, format(test.value, table_settings.style("z.3f")), *p_values))
    note = "p is from the t test of r, or the F test of eta2. p_holm is Holm's adjustment for all the tests here."
    note = " ".join([note, *notes_on(listed_tests)])
    return ResultTable(header, rows, Display(header, shown, words=(0, 1, 2), note=note))


def notes_on(tests: Sequence[Test]) -> list[str]:
    """Say which columns were not given the usual test, and why."""
    serial = dict.fromkeys(test.relation.name for test in tests if test.is_autocorrelated)
    times = dict.fromkeys(test.relation.name for test in tests if test.untested == "time")
    notes = []
    if serial:
        notes.append(
            f"Neighbouring rows are alike, so the tests of {listed(serial)} count fewer rows, "
            "by Bartlett's correction for autocorrelation."
        )
    if times:
        notes.append(f"A link with time ({listed(times)}) describes a trend, and has no p value.")
    return notes
