"""Each kind of data: its readers, and the per-sample steps that training and scoring share."""

# Each names a module here, with a `PREPARATION`, and one in `aliquot.kinds`, with a `KIND`.
# `aliquot init` asks the last first, so a kind comes after the more general ones.
KINDS = ("table", "omics", "spectra", "tiles")
PLAIN = "table"  # the kind of covariates
