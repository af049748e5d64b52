"""The tables that relate the components to the columns that were not analysed."""

from collections.abc import Sequence

from pca_cli import log
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Cell, Display, ResultTable, format_p_value
from pca_cli.results.supplementary import AssociationTest, association_tests, find_relations
from pca_cli.settings.tables import TableSettings
from pca_cli.wording import column_name, listed, option


def supplementary(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate r or η² between each other column and each component."""
    header = ("column", "measure", "rows", *analysis.model.view.names)
    number_format = table_settings.style("z.3f")
    relations = find_relations(analysis)
    rows: list[list[Cell]] = [
        [column_name(relation.name), relation.measure, relation.rows, *relation.strengths.tolist()]
        for relation in relations
    ]
    shown = [
        (str(name), str(measure), f"{count:,}", *(format(strength, number_format) for strength in strengths))
        for name, measure, count, *strengths in rows
    ]
    return ResultTable(header, rows, Display(header, shown, words=(0, 1)))


def tests(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the significance test of each other column against each component."""
    header = ("column", "component", "measure", "value", "p", "p_holm")
    names = analysis.model.view.names
    all_tests = association_tests(analysis.model, find_relations(analysis))
    listed_tests = [test for test in all_tests if not test.is_circular]
    circular = listed(dict.fromkeys(test.relation.column for test in all_tests if test.is_circular))
    if circular:
        log_message = log.info if listed_tests else log.warning
        log_message(
            f"These columns were used in the fit, so a test of them would be circular: {circular}. "
            f"For their r or eta2, use {option('show', 'supplementary')}."
        )
    rows: list[list[Cell]] = []
    shown = []
    for test in listed_tests:
        labels = (column_name(test.relation.name), names[test.component], test.relation.measure)
        rows.append([*labels, test.value, test.p, test.p_holm])
        p_values = ("" if p is None else format_p_value(p, table_settings.digits or 3) for p in (test.p, test.p_holm))
        shown.append((*labels, format(test.value, table_settings.style("z.3f")), *p_values))
    note = "p is from the t test of r, or the F test of eta2. p_holm is Holm's adjustment for all the tests here."
    note = " ".join([note, *notes_on_tests(listed_tests)])
    return ResultTable(header, rows, Display(header, shown, words=(0, 1, 2), note=note))


def notes_on_tests(tests: Sequence[AssociationTest]) -> list[str]:
    """Return sentences that say which columns did not get the usual test, and why."""
    autocorrelated = dict.fromkeys(test.relation.name for test in tests if test.is_autocorrelated)
    times = dict.fromkeys(test.relation.name for test in tests if test.untested == "time")
    notes = []
    if autocorrelated:
        notes.append(
            f"Neighbouring rows are alike, so the tests of {listed(autocorrelated)} count fewer rows, "
            "by Bartlett's correction for autocorrelation."
        )
    if times:
        notes.append(f"A link with time ({listed(times)}) describes a trend, and has no p value.")
    return notes
