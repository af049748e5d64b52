"""What `project` writes."""

from pca_cli.settings.checks import Settings, require
from pca_cli.values import force_setattr

DEFAULT_ALPHA = 0.01


class Projection(Settings):
    keep: tuple[str, ...] = ()
    whiten: bool = False
    reconstruct: bool = False
    diagnostics: bool = False
    alpha: float | None = None
    max_outliers: float | None = None
    explain: int | None = None
    summary: str | None = None
    append: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(not (self.whiten and self.reconstruct), "--whiten changes the scores, which --reconstruct leaves out.")
        require(
            not (self.append and self.keep), "--append writes every column, so there are none for --keep to choose."
        )
        require(not (self.append and self.reconstruct), "--append adds the scores, which --reconstruct leaves out.")
        if self.explain is not None:
            require(self.explain >= 1, f"--explain takes a count of columns from 1, not {self.explain}.")
            force_setattr(self, "diagnostics", True)
        if self.max_outliers is not None:
            is_share = 0 <= self.max_outliers <= 1
            require(is_share, f"--max-outliers is a share from 0 to 1, such as 0.05, not {self.max_outliers}.")
            force_setattr(self, "diagnostics", True)
        if self.summary is not None:
            require(self.summary, "--summary is empty. Name a file.")
            force_setattr(self, "diagnostics", True)
        check_alpha(self.alpha, self.diagnostics, "--diagnostics")

    @property
    def depends_on_k(self) -> str | None:
        """The option, if any, whose result changes with the number of components."""
        if self.reconstruct:
            return "--reconstruct"
        return "--diagnostics" if self.diagnostics else None


def check_alpha(alpha: float | None, is_used: bool, user: str) -> None:
    if alpha is not None:
        require(0 < alpha < 1, f"--alpha must be above 0 and below 1, such as 0.01, not {alpha}.")
        require(is_used, f"--alpha sets the limits for {user}. Add that, or leave it out.")
