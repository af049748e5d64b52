"""Which columns are analysed, which are carried along, and why."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum

from pca_cli.tables.doubts.summary_rows import is_summary, labelled_rows
from pca_cli.tables.names import in_words
from pca_cli.tables.roles import words
from pca_cli.tables.roles.kinds import Kind, Profile, has_padded_cells, kind_of, may_be_a_code
from pca_cli.tables.table import TableFile
from pca_cli.values import Value, replace

WIDEST_WITH_CODES = 200  # in a wider table, cells such as 007 are looked for in so many columns at each end


class Role(Enum):
    EMPTY = Kind.EMPTY.value
    TEXT = Kind.TEXT.value
    ROW_NAMES = "row names"
    ID = Kind.ID.value
    YEAR = Kind.YEAR.value
    CLASS = Kind.CLASS.value
    COUNTER = "a row counter"
    FIXED = "no data in a file of this kind"
    KEY = "the id for --meta"
    CATEGORY = "analysed by level"
    WEIGHTS = "the weights of the rows"
    EXCLUDED = "--exclude"
    UNCHOSEN = "not in --columns"


CODES = (Role.ID, Role.YEAR, Role.CLASS, Role.COUNTER, Role.FIXED)  # numbers that are carried without being asked
PROVISIONAL = (Role.EMPTY, Role.TEXT, *CODES[:-1])  # these rest on the cells, so the head can be wrong about them


class Choice(Value):
    """What is settled whatever the cells hold. `chosen` is None without --columns."""

    chosen: Collection[str] | None
    given: Mapping[str, Role]  # by the user, whatever `chosen` says
    implied: Mapping[str, Role]  # by the file, unless `chosen` says otherwise


def implied_roles(file: TableFile) -> dict[str, Role]:
    plain = {name: in_words(name) for name in file.names if not name[-1:].isdigit()}
    present = set(plain.values())
    fixed = {word for signs, columns in words.FIXED_COLUMNS if signs <= present for word in columns}
    roles = {name: Role.FIXED for name in plain if plain[name] in fixed or name.lower() in words.READ_COUNTERS}
    roles |= {name: Role.CLASS for name in plain if name.lower() in words.TARGETS or name in file.classes}
    if "month" in present:
        roles |= {name: Role.ID for name in plain if plain[name] == "day"}
    roles = {name: role for name, role in roles.items() if file.numeric[file.names.index(name)]}
    return roles | ({file.names[0]: Role.ROW_NAMES} if file.is_transposed else {})


def head_profiles(file: TableFile) -> dict[str, Profile]:
    """Of the columns whose role is in any doubt. All others hold measurements."""
    d = len(file.names)
    numeric = file.numeric.tolist()
    near_an_end = (j for j in range(d) if min(j, d - j) < WIDEST_WITH_CODES)
    ends = {j: file.head(j) for j in near_an_end if numeric[j] and file.is_written(j)}
    banded = {j for j, cells in ends.items() if "<" in "".join(cells)}  # <25 may be a limit, or a level
    padded = {j for j, cells in ends.items() if has_padded_cells(cells)}
    if len(padded) > sum(numeric) / 2:  # a file of fixed widths pads its measurements too
        padded = set()
    profiles = {}
    for j, name in enumerate(file.names):
        if j == 0 or not numeric[j] or j in padded or j in banded or may_be_a_code(name):
            cells = file.head(j)
            summaries = set(filter(is_summary, labelled_rows(cells).values())) if numeric[j] else ()
            cells = [cell for cell in cells if cell.strip() not in summaries]
            profiles[name] = replace(Profile.of(cells, file.numbers), padded=int(j in padded))
    return profiles


def assign_roles(
    names: Sequence[str], profiles: Mapping[str, Profile], choice: Choice, rows_to_come: float = 0
) -> dict[str, Role]:
    """Of the columns that are carried, in order. One with no profile is taken to hold measurements."""
    in_doubt = {*profiles, *choice.given, *choice.implied}  # few, in a wide table
    roles = {
        name: role
        for name in (names if choice.chosen is not None else filter(in_doubt.__contains__, names))
        if (role := choice.given.get(name) or _role(name, profiles.get(name), choice))
    }
    could_go = choice.chosen is None and len(names) - len(roles) > 2 and names[0] not in roles
    return {names[0]: Role.COUNTER} | roles if could_go and profiles[names[0]].is_counter(rows_to_come) else roles


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def _role(name: str, profile: Profile | None, choice: Choice) -> Role | None:
    if choice.chosen is not None and name not in choice.chosen:
        return Role.UNCHOSEN
    if choice.chosen is None and name in choice.implied:
        return choice.implied[name]
    kind = Kind.MEASUREMENT if profile is None else kind_of(name, profile)
    if kind is Kind.MEASUREMENT or (choice.chosen is not None and kind is not Kind.EMPTY):
        return None
    return Role[kind.name]
