"""Notes: facts about a table that a pass collects alongside its main result."""

from typing import Any, TypeVar

from pca_cli.values import Value, add_by_key

Note = TypeVar("Note")


class Notes(Value):
    """A collection with at most one note of each class.

    Any stage can attach a note to a block. Notes of the same class are combined with +, in row order.
    """

    by_class: dict[type, Any] = {}

    def __add__(self, later: "Notes") -> "Notes":
        return Notes(add_by_key(self.by_class, later.by_class))

    def __getitem__(self, kind: type[Note]) -> Note:
        note: Note = self.by_class[kind]
        return note

    def get(self, kind: type[Note]) -> Note | None:
        return self.by_class.get(kind)

    def including(self, *notes: object) -> "Notes":
        """Return a copy with these notes, each of which replaces any note of the same class."""
        return Notes(self.by_class | {type(note): note for note in notes})
