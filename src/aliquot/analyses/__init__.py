"""Every analysis, in the report's order. One is a module, or a folder, with up to four functions.

- `applies(facts)`: whether the study calls for it. Without this, it always does.
- `left_out(facts) -> Omission | None`: why it has no sound method for this target. The report lists these.
- `run(probe) -> SomeResult | None`: whatever fits, scores or gives a metric. The stage `analyse` stores it.
- `render(facts, result)`: its section. Without a `run`, it is `render(facts)` of the earlier stages' work.

One in a kind's or a target's folder is imported for that alone. None imports a slow library as it loads.
"""

ANALYSES = {
    "data": [
        "aliquot.analyses.cohort",
        "aliquot.kinds.spectra.analyses.spectra",
        "aliquot.kinds.spectra.analyses.contrasts",
        "aliquot.kinds.omics.analyses.replicates",
        "aliquot.analyses.correlations",
        "aliquot.kinds.tiles.analyses.tile_features",
    ],
    "results": [
        "aliquot.targets.classes.analyses.performance",
        "aliquot.targets.classes.analyses.calibration",
        "aliquot.targets.ordered.analyses.performance",
        "aliquot.targets.number.analyses.performance",
        "aliquot.targets.time.analyses.performance",
        "aliquot.targets.time.analyses.calibration",
        "aliquot.analyses.added_value",
        "aliquot.analyses.units",
        "aliquot.analyses.leaderboard",
        "aliquot.analyses.leave_one_out",
        "aliquot.kinds.tiles.analyses.tile_comparison",
        "aliquot.analyses.subgroups",
        "aliquot.analyses.sites",
        "aliquot.analyses.external",
        "aliquot.targets.classes.analyses.prior_category",
        "aliquot.analyses.status",
        "aliquot.analyses.robustness",
        "aliquot.analyses.stability",
        "aliquot.kinds.spectra.analyses.bands",
        "aliquot.targets.classes.analyses.volcanoes",
        "aliquot.analyses.genetic_panel",
        "aliquot.kinds.spectra.analyses.spectral_range",
        "aliquot.analyses.permutation",
        "aliquot.analyses.leak_audit",
        "aliquot.analyses.learning_curve",
        "aliquot.targets.classes.analyses.sample_size",
        "aliquot.analyses.shap",
        "aliquot.analyses.block_shares",
        "aliquot.kinds.spectra.analyses.band_importance",
        "aliquot.analyses.network",
        "aliquot.analyses.driving_tiles",
        "aliquot.kinds.tiles.analyses.tile_examples",
        "aliquot.analyses.surrogate",
        "aliquot.analyses.omitted",
    ],
    "appendix": ["aliquot.analyses.lineage"],
}
