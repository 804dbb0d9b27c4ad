"""What each candidate's child run says: its settings, its scores, and whether it could win."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aliquot.study.folder import StudyFolder

if TYPE_CHECKING:
    from aliquot.search.candidates import Candidate
    from aliquot.targets.base import Target


@dataclass(frozen=True)
class CandidateRun:
    name: str
    standing: str
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    status: str = "FINISHED"


def candidate_runs(study: StudyFolder, target: "Target") -> list[CandidateRun]:
    """Those that failed, and then the leaderboard from its foot: MLflow lists the newest run first."""
    from aliquot.search.result import SearchResult

    search, assessment = SearchResult.load(study.search), target.load_assessment(study.assessment)
    key = target.figures.headline
    # Why one failed stays in the study's own report, as an error may quote a value.
    runs = [CandidateRun(name, "could not win: failed", status="FAILED") for name in search.failures]
    for row in reversed(assessment.leaderboard):
        if row.name == assessment.winner:
            standing = "winner"
        elif row.eligible:
            standing = "could win"
        else:
            standing = f"could not win: {search.why_barred(row.name)}"
        scores = {
            key: row.estimate.value,
            f"{key}_low": row.estimate.low,
            f"{key}_high": row.estimate.high,
            f"{key}_within_folds": row.within_fold,
            "wins": row.wins if row.eligible else None,
        }
        runs.append(CandidateRun(row.name, standing, _params(search.candidate(row.name)), scores))
    return runs


def _params(candidate: "Candidate") -> dict[str, Any]:
    if candidate.model is None:
        return {"view": candidate.view, "members": [member.name for member in candidate.members]}
    return {
        "view": candidate.view,
        "steps": [{step.name: step.params} for step in candidate.steps],
        "model": candidate.model.name,
        **{f"model.{key}": value for key, value in candidate.model.params.items()},
    }
