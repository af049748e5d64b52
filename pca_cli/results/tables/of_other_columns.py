"""The tables of how the columns that were not analysed go with the components."""

from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Cell, Display, Report, p_as_shown
from pca_cli.results.supplementary import relations, tests_of
from pca_cli.settings.listing import Listing
from pca_cli.wording import column_name


def supplementary(analysis: Analysis, listing: Listing) -> Report:
    header = ("column", "measure", "rows", *analysis.model.view.names)
    style = listing.style("z.3f")
    found = relations(analysis)
    rows: list[list[Cell]] = [
        [column_name(one.column), one.measure, one.rows, *one.strengths.tolist()] for one in found
    ]
    shown = [
        (str(name), str(measure), f"{count:,}", *(format(it, style) for it in rest))
        for name, measure, count, *rest in rows
    ]
    return Report(header, rows, Display(header, shown, words=(0, 1)))


def tests(analysis: Analysis, listing: Listing) -> Report:
    header = ("column", "component", "measure", "value", "p", "p_holm")
    names = analysis.model.view.names
    rows = []
    shown = []
    for test in tests_of(analysis.model, relations(analysis)):
        words = (column_name(test.relation.column), names[test.component], test.relation.measure)
        rows.append((*words, test.value, test.p, test.p_holm))
        p_values = (p_as_shown(p, listing.digits or 3) for p in (test.p, test.p_holm))
        shown.append((*words, format(test.value, listing.style("z.3f")), *p_values))
    note = "p is from the t test of r, or the F test of eta2. p_holm is Holm's adjustment for all the tests here."
    return Report(header, rows, Display(header, shown, words=(0, 1, 2), note=note))
