"""The types of the keywords. tests/api/test_signatures.py checks that the keywords match the fields in settings/."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypedDict

from numpy.typing import ArrayLike

from pca_cli.settings.reading import BelowLimit, CheckName, DecimalMark


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


class AnnDataLike(Protocol):
    @property
    def X(self) -> Any: ...

    @property
    def obs(self) -> Any: ...

    @property
    def var(self) -> Any: ...


FilePath = str | os.PathLike[str]
Data = FilePath | ArrayLike | SparseMatrix | AnnDataLike  # ArrayLike includes pandas and polars DataFrames
Column = str | int  # a name, or a position that counts from 1
Columns = Column | Iterable[Column]
Components = str | int | Iterable[str | int]  # such as "PC2", 2 or (1, 3)
Labels = str | float | Iterable[str | float]
Texts = str | Iterable[str]
TextsByName = Texts | Mapping[Any, str]  # a dict, or strings of the form NAME=TEXT
Scales = str | Iterable[str | Iterable[str]]
Colour = str | tuple[float, ...]
Palette = str | Iterable[Colour] | Mapping[Any, Colour]
Style = FilePath | Mapping[Any, Any]  # a name, a path or rcParams
Styles = Style | Iterable[Style]


class ReadingOptions(TypedDict, total=False):
    """The keywords for reading data that a model's methods share with `fit`, whose docstring describes them."""

    transpose: bool
    rows: Labels | None
    drop_rows: Labels | None
    where: Texts | None
    set: Texts | None
    type: TextsByName | None
    meta: FilePath | None
    source: bool
    annotations: FilePath | None
    accept: CheckName | Iterable[CheckName] | None
    sheet: Columns | None
    delimiter: str | None
    decimal: DecimalMark | None
    header: bool | None
    skip_rows: int | None
    encoding: str | None
    na: Labels | None
    likert: Scales | None
    below_limit: BelowLimit | None
    jobs: int | None
    scheduler: str | None
