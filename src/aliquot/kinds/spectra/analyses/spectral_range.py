"""What a shorter spectrum would cost: each model on the whole range and on the reduced one."""

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult
from aliquot.cohort.folds import splits_of
from aliquot.kinds.spectra.analyses.charts import broken, draw_backdrop, typeset
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.drawing import BLUE, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import ABSENT
from aliquot.search.candidates import Candidate
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import covered_ranges

STEP = "spectral-range"


class ReducedRange(AnalysisResult):
    view: str
    kept: list[float]  # for each point of the view, the share of folds that kept it
    folds: int


def run(probe: Probe) -> ReducedRange | None:
    if (candidate := probe.pipeline_with(STEP)) is None:
        return None
    names = probe.cohort.views[candidate.view].preparation.columns().names
    outcomes = probe.engine.score([candidate], splits_of(probe.search.folds), "Reduced range")[0]
    kept = np.mean([np.isin(names, outcome.selected or ()) for outcome in outcomes], axis=0)
    return ReducedRange(candidate.view, kept.tolist(), len(outcomes))


def render(facts: Facts, result: ReducedRange) -> Section | None:
    view = facts.cohort.views[result.view]
    if not isinstance(view.preparation, SpectraPreparation):
        return None
    grid, kept = view.preparation.grid, np.array(result.kept)

    def draw(axes: Axes) -> None:
        axes.fill_between(broken(grid, grid.axis), broken(grid, kept), color=BLUE, alpha=0.35, linewidth=0)
        draw_backdrop(axes, grid, view.matrix.mean(axis=0))
        axes.set(ylabel="Share of folds", ylim=(0, 1.02))

    usual = covered_ranges(grid.axis[kept > 0.5], 1.5 * grid.step)
    outcome = f"Most folds kept {typeset(usual)}." if usual else "The folds did not agree on any part."
    methods = (
        "The reduced spectral range was chosen within each training fold, by the permutation importance of "
        "bands for patients held out of that fold."
    )
    caption = f"How many of the {result.folds} folds kept each point; the grey line is the mean spectrum."
    blocks: list[Block] = [
        Paragraph(
            f"{methods} {outcome} Baseline and normalisation still used the whole spectrum: before you "
            "measure less, run a study with that range as prepare.spectra.crop."
        ),
        figure("reduced-range", caption, {"wavenumber": grid.axis, "share": kept}, draw, (WIDE[0], 2.4)),
        _comparison(facts),
    ]
    return all_aggregate(Section("The reduced range", blocks, methods=methods))


def _comparison(facts: Facts) -> TableBlock:
    figures = {entry.name: facts.account.interval(entry.estimate) for entry in facts.assessment.leaderboard}
    reduced = [each for each in facts.search.candidates if any(step.name == STEP for step in each.steps)]
    whole = {
        _without_range(each): figures[each.name] for each in facts.search.candidates if each not in reduced
    }
    rows = [(each.name, whole.get(_without_range(each), ABSENT), figures[each.name]) for each in reduced]
    header = (
        "Candidate",
        *(f"{facts.account.criterion} on the {each} range" for each in ("whole", "reduced")),
    )
    return TableBlock(
        header, rows, "On the same folds, with 95% intervals.", name=f"reduced-range-{facts.account.key}"
    )


def _without_range(candidate: Candidate) -> tuple[str, ...]:
    return (candidate.view, *(part.key for part in candidate.parts if part.name != STEP))
