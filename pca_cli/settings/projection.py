"""The settings of the `project` command."""

from pca_cli.settings.checks import Settings, require
from pca_cli.values import force_setattr
from pca_cli.wording import option

DEFAULT_ALPHA = 0.01  # the significance level of the outlier limits


class ProjectSettings(Settings):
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
        require(
            not (self.whiten and self.reconstruct),
            f"{option('whiten')} changes the scores, which {option('reconstruct')} leaves out.",
        )
        require(
            not (self.append and self.keep),
            f"{option('append')} writes every column, so there are none for {option('keep')} to choose.",
        )
        require(
            not (self.append and self.reconstruct),
            f"{option('append')} adds the scores, which {option('reconstruct')} leaves out.",
        )
        if self.explain is not None:
            require(
                self.explain >= 1,
                f"{option('explain')} takes a number of columns, which must be 1 or more, not {self.explain}.",
            )
            force_setattr(self, "diagnostics", True)
        if self.max_outliers is not None:
            is_share = 0 <= self.max_outliers <= 1
            require(
                is_share, f"{option('max_outliers')} is a share from 0 to 1, such as 0.05, not {self.max_outliers}."
            )
            force_setattr(self, "diagnostics", True)
        if self.summary is not None:
            require(self.summary, f"{option('summary')} is empty. Name a file.")
            force_setattr(self, "diagnostics", True)
        check_alpha(self.alpha, self.diagnostics, option("diagnostics"))

    @property
    def depends_on_k(self) -> str | None:
        """The option, if any, whose result changes with the number of components."""
        if self.reconstruct:
            return option("reconstruct")
        return option("diagnostics") if self.diagnostics else None


def check_alpha(alpha: float | None, is_used: bool, needed_option: str) -> None:
    """Raise a UsageError if --alpha is out of range, or is given without the option that uses it."""
    if alpha is not None:
        require(0 < alpha < 1, f"{option('alpha')} must be above 0 and below 1, such as 0.01, not {alpha}.")
        require(is_used, f"{option('alpha')} sets the limits for {needed_option}. Add that, or leave it out.")
