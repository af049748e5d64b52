"""The order of the reshapes, from the files to the rows that are analysed. It is the same for a fit and for new rows.

    Scored            --likert
    Screened          --rows, --drop-rows, and rows of totals
    WithFileColumns   --source, and the columns that folders give
    Joined            --meta
    Typed             --type, and the type of every other column
    Computed          --set, and then --where
    Grouped           --by, with --aggregate or --pivot
    Checked           the cells that cannot be analysed
    Differenced       --transform, and then --diff
    Prepared          --remove, --top and --categorical, and --transform if there is no --diff

`build_typed_dataset`, `apply_expressions_and_grouping` and `build_prepared_table` apply them in this order.
--transpose is applied to each file as it is opened.
"""

from collections.abc import Callable, Mapping, Sequence

from pca_cli.passes.columns import other_columns_in_files, values_to_group
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.preprocessing import Prepared, Preprocessing
from pca_cli.settings.expressions import Expression, parse_condition, parse_definition
from pca_cli.settings.fitting import FitSettings, MissingPolicy
from pca_cli.settings.likert import Scale
from pca_cli.settings.options import FitPlan
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.shaping import Shaping
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.columns.given import given_types, require_given_columns
from pca_cli.tables.columns.roles import labels_first
from pca_cli.tables.names import Names
from pca_cli.tables.reshaping.checking import Checked
from pca_cli.tables.reshaping.computing import Computed
from pca_cli.tables.reshaping.differencing import Differenced
from pca_cli.tables.reshaping.grouped import Grouped, GroupingPlan
from pca_cli.tables.reshaping.joining import Joined
from pca_cli.tables.reshaping.lookup import Lookup
from pca_cli.tables.reshaping.scoring import with_scores
from pca_cli.tables.reshaping.screening import Screened
from pca_cli.tables.reshaping.slicing import Sliced
from pca_cli.tables.reshaping.sources import WithFileColumns
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.tables.scan import Gather, Outcome, Result, Total, scan
from pca_cli.tables.stack import Stack
from pca_cli.tables.table import Table
from pca_cli.values import Value, cached, replace
from pca_cli.wording import option

MANY_LEVELS = 20  # with more indicator columns than this, blocks are sliced so that they do not grow too large
BLOCK_CELLS = 2**20  # the approximate size of each slice


class Recipe(Value):
    """The settings for reshaping a table.

    A fit chooses its columns by `fitting`; for new rows, the model has chosen.
    """

    reading: ReadSettings
    shaping: Shaping
    missing: MissingPolicy
    definitions: Sequence[Expression] = ()
    fitting: FitSettings | None = None
    scales: Mapping[str, Scale] = {}  # the scale of each column that --likert scores
    # Only for new rows:
    other_columns: Sequence[str] = ()  # the files' columns that are not analysed
    values: Sequence[str] = ()  # the columns that --by combines
    expected: Sequence[str] = ()  # the columns that --pivot must give
    time: str | None = None  # the column of --diff

    @cached
    def conditions(self) -> list[Expression]:
        return list(map(parse_condition, self.reading.where))

    @property
    def expressions(self) -> list[Expression]:
        return [*self.definitions, *self.conditions]

    @property
    def expression_columns(self) -> list[str]:
        return [name for expression in self.expressions for name in expression.columns]

    @classmethod
    def for_fit(cls, plan: FitPlan) -> "Recipe":
        definitions = list(map(parse_definition, plan.reading.set))
        return cls(plan.reading, plan.fitting.shaping(), plan.fitting.missing, definitions, plan.fitting)


def build_typed_dataset(files: Stack, types: ColumnTypes, recipe: Recipe) -> Dataset:
    """Apply the reshapes up to `Typed`: select the rows, add columns, and give each column a type."""
    reading = recipe.reading
    types.add_given(given_types(files.schema.finder, reading))
    table = with_scores(files, recipe.scales)
    other_columns = (
        other_columns_in_files(Typed(table, types), recipe.fitting) if recipe.fitting else recipe.other_columns
    )
    labels = labels_first(list(other_columns), files)
    has_nothing_to_screen = "rows" in reading.accept and not (labels or reading.rows or reading.drop_rows)
    if not (has_nothing_to_screen and files.schema.is_all_measurements):
        table = Screened(table, labels, reading)
    if reading.source or files.members[0].partition:
        table = WithFileColumns(table, files.members, reading.source)
    if reading.meta:
        table = Joined(table, Lookup(reading.meta, reading.encoding, option("meta")), labels, is_new=not recipe.fitting)
    table = Typed(table, types)
    return Dataset(table, files, table, reading, scales=recipe.scales)


def apply_expressions_and_grouping(dataset: Dataset, recipe: Recipe) -> Dataset:
    """Apply --set, --where and --by. Grouping reads all the rows."""
    reading = recipe.reading
    types = dataset.typed.types
    if reading.type:
        names = (str(definition.name) for definition in recipe.definitions)
        new_names = [name for name in names if not dataset.table.known([name])]
        types.add_given(given_types(Names([*dataset.table.names, *new_names]), reading))
    if recipe.expressions:
        dataset = replace(dataset, table=Computed(dataset.table, recipe.definitions, recipe.conditions, types))
    ungrouped = dataset.table
    if recipe.shaping.by:
        values = values_to_group(dataset, recipe.fitting) if recipe.fitting else recipe.values
        time = recipe.fitting.diff if recipe.fitting else recipe.time
        plan = GroupingPlan(recipe.shaping, values, recipe.missing, reading, recipe.expected, time)
        groups = Grouped(ungrouped, dataset.typed, plan, dataset.new_pass())
        dataset = replace(dataset, table=groups, groups=groups)
    require_given_columns(reading, ungrouped, dataset.table)
    return dataset


def build_prepared_table(table: Table, preprocessing: Preprocessing) -> Table:
    """Return the table whose values are the columns to analyse, with missing values unfilled."""
    preparation = preprocessing.preparation
    table = Checked(table, preprocessing.cell_rules)
    if preparation.difference:
        table = Differenced(table, preparation.difference.column, preparation.apply_before_difference)
    if preparation.indicator_count > MANY_LEVELS:
        table = Sliced(table, BLOCK_CELLS // len(preparation.columns) + 1)
    return Prepared(table, preprocessing)


def read_rows(
    dataset: Dataset,
    preprocessing: Preprocessing,
    work: Callable[[Block], Result],
    gather: Gather[Result, Total],
    will_reread: bool = False,
) -> Outcome[Total]:
    """Run `work` on each block of prepared rows, and `gather` the results.

    Set `will_reread` if the rows will be read again.
    """
    return scan(
        build_prepared_table(dataset.table, preprocessing),
        preprocessing.request,
        work,
        gather,
        dataset.new_pass(will_reread),
    )
