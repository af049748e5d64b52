"""What a pass finds out about a table, beside the result that it was run for."""

from typing import Any, TypeVar

from pca_cli.values import Value, added

Note = TypeVar("Note")


class Notes(Value):
    """One note of each class. Any stage can put one on a block, and those of a class add up with +, in row order."""

    by_class: dict[type, Any] = {}

    def __add__(self, later: "Notes") -> "Notes":
        return Notes(added(self.by_class, later.by_class))

    def __getitem__(self, kind: type[Note]) -> Note:
        note: Note = self.by_class[kind]
        return note

    def get(self, kind: type[Note]) -> Note | None:
        return self.by_class.get(kind)

    def including(self, *notes: object) -> "Notes":
        return Notes(self.by_class | {type(note): note for note in notes})
