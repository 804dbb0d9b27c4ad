"""The `prepare.omics` section."""

from collections.abc import Iterator

from aliquot.study.data import Data, Pattern
from aliquot.study.kinds import KindOptions


class OmicsOptions(KindOptions):
    logged: bool | None = None
    """Whether the values are logarithms already; if not, log2 is taken. By default, their size tells."""
    zero_is_missing: bool | None = None
    """Whether 0 means not detected. By default it does, except in counts and in logarithms near 0."""
    quantity: str | None = None
    """Which quantity to read, such as `iBAQ`, or a long table's column of values. By default, the first."""
    replicates: str | None = None
    """The column that names the specimen. Rows of one specimen are technical replicates, and are averaged."""
    run_column: str | None = None
    """The sample sheet's column that names the matrix's runs. By default, the one that matches most."""
    run_pattern: Pattern | None = None
    """A regular expression whose first group is the part of a run's name that the sample sheet has."""

    def idle(self, data: Data) -> Iterator[tuple[str, str]]:
        for key in ("run_column", "run_pattern"):
            if getattr(self, key) and not data.samples and not data.external_samples:
                yield key, "it is for a matrix with a sample sheet, and `data.samples` is not set"
