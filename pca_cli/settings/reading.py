"""The settings for reading files, and the conventions of the fitted table that a model remembers."""

from collections.abc import Mapping
from typing import Literal, get_args

from pca_cli.errors import UsageError
from pca_cli.settings.checks import Settings, require, require_no_cluster
from pca_cli.settings.expressions import parse_condition, parse_definition
from pca_cli.settings.likert import Scale, as_scale_texts, parse_scale
from pca_cli.values import Value, force_setattr, replace
from pca_cli.wording import option

DecimalMark = Literal[".", ","]
CheckName = Literal["orientation", "nines", "rows", "gaps", "matrix", "repeats", "drift", "counts", "flags"]
ColumnType = Literal["number", "group", "time", "true/false", "text"]
DateOrder = Literal["day first", "month first"]
BelowLimit = Literal["half", "limit", "missing"]

# The types that --type takes.
GIVEN_TYPES: tuple[ColumnType, ...] = tuple(name for name in get_args(ColumnType) if name != "true/false")
BLANKS = " "  # the delimiter that stands for runs of spaces and tabs
COMMON_ENCODINGS = "cp1252, latin-1, utf-16, gbk, cp932 or cp949"
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": BLANKS, "whitespace": BLANKS, "comma": ",", "semicolon": ";"}


class ReadSettings(Settings):
    """How to read the files. A detail of the layout that is None is detected from the first rows of each file."""

    delimiter: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str = "utf-8"
    na: tuple[str, ...] = ()
    below_limit: BelowLimit | None = None
    sheet: tuple[str, ...] = ()
    transpose: bool = False
    names: str | None = None
    rename: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()
    drop_rows: tuple[str, ...] = ()
    accept: tuple[CheckName, ...] = ()
    jobs: int | None = None
    scheduler: str | None = None
    meta: str | None = None
    source: bool = False
    annotations: str | None = None
    set: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    likert: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.type, Mapping):
            force_setattr(self, "type", [f"{columns}={type}" for columns, type in self.type.items()])
        if isinstance(self.rename, Mapping):
            force_setattr(self, "rename", [f"{old}={new}" for old, new in self.rename.items()])
        force_setattr(self, "likert", as_scale_texts(self.likert))
        super().__post_init__()
        self.given_types()  # parsing --type and --likert validates them
        self.scales()
        for pair in self.rename:
            rename_splits(pair)
        force_setattr(self, "na", tuple(marker.strip() for marker in self.na))
        if self.delimiter is not None:
            force_setattr(self, "delimiter", _parse_delimiter(self.delimiter))
        require(self.skip_rows is None or self.skip_rows >= 0, f"{option('skip_rows')} must be 0 or more.")
        require(self.jobs is None or self.jobs >= 1, f"{option('jobs')} must be 1 or more.")
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise UsageError(
                f"{option('encoding', self.encoding, quote=str)} is unknown. Common ones are {COMMON_ENCODINGS}."
            ) from None
        for definition in self.set:
            parse_definition(definition)
        for condition in self.where:
            parse_condition(condition)
        require(
            self.names or not self.annotations,
            f"{option('annotations')} needs {option('names')}, to say which of its columns holds the names.",
        )
        if self.transpose:
            require_no_cluster(self.scheduler, option("transpose"))

    def given_types(self) -> list[tuple[str, ColumnType]]:
        """Return the selection of columns and the type that each --type gives."""
        return list(map(_columns_and_type, self.type))

    def scales(self) -> list[Scale]:
        """Return the answers that each --likert gives."""
        return list(map(parse_scale, self.likert))


def _columns_and_type(text: str) -> tuple[str, ColumnType]:
    columns, _, name = text.rpartition("=")
    require(columns.strip(), f"{option('type')} takes COLS=TYPE, such as batch=group, not {text!r}.")
    for type in GIVEN_TYPES:
        if name.strip().lower() == type:
            return columns, type
    raise UsageError(
        f"{option('type', text, quote=str)}: there is no type {name!r}. The types are: {', '.join(GIVEN_TYPES)}."
    )


def rename_splits(text: str) -> list[tuple[str, str]]:
    """List the ways to read OLD=NEW, with the longest OLD first. There are several if a name holds an equals sign."""
    parts = text.split("=")
    splits = [("=".join(parts[:i]).strip(), "=".join(parts[i:]).strip()) for i in range(len(parts) - 1, 0, -1)]
    splits = [(old, new) for old, new in splits if old and new]
    require(splits, f"{option('rename')} takes OLD=NEW, such as PC1=Size, not {text!r}.")
    return splits


def _parse_delimiter(text: str) -> str:
    mark = _DELIMITER_WORDS.get(text, text)
    is_punctuation = len(mark) == 1 and mark.isascii() and not mark.isalnum()
    require(
        is_punctuation and mark not in '"\r\n\0.-+',
        f"{option('delimiter', mark, quote=repr)} cannot separate cells. Give one punctuation mark, 'tab' or 'space'.",
    )
    return mark


class Conventions(Value):
    """How the fitted table was written, so that new rows are read in the same way."""

    na: tuple[str, ...] = ()
    transpose: bool = False
    decimal_comma: bool = False  # if so, the point in a new file's 1.234 may separate thousands
    units: dict[str, str] | None = None  # the unit of each column that has one; None if the units are not known
    below_limit: BelowLimit | None = None
    accepted: tuple[CheckName, ...] = ()
    nameless_width: int | None = None  # the number of columns, if the table had no header to identify them
    found_types: dict[str, ColumnType] = {}  # the type of each non-numeric column that --set or --by reads
    with_level_na: tuple[str, ...] = ()  # the columns of `found_types` in which NA is a level, not a missing value
    date_orders: dict[str, DateOrder] = {}  # for each time column of `found_types`, to read dates in the model's --set
    likert: dict[str, Scale] = {}  # the scale of each column that --likert scored
    layer: str | None = None  # the matrix of an AnnData that was fitted

    def applied_to(self, reading: ReadSettings) -> ReadSettings:
        """Return `reading` with the fit's --na, --accept and --below-limit added."""
        return replace(
            reading,
            na=tuple(dict.fromkeys(self.na + reading.na)),
            accept=tuple(dict.fromkeys(self.accepted + reading.accept)),
            below_limit=reading.below_limit or self.below_limit,
        )
