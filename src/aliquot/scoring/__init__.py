"""What a study adds to the scorer: the registry as its source, and SHAP on the tracked model."""

from aliquot.study.folder import StudyFolder


def serve(
    study: StudyFolder, host: str = "127.0.0.1", port: int = 8000, workers: int = 1, shadow: str | None = None
) -> None:
    """Serve the champion, and follow it, until a signal to stop."""
    # Imported late: the explaining process imports this package, and needs neither MLflow nor the server.
    from aliquot.monitoring.ledger import ledger_location
    from aliquot.monitoring.outcomes import StudyForm
    from aliquot.monitoring.screen import StudyScreens
    from aliquot.scoring.champion import ChampionSource
    from aliquot.scoring.explainer import TrackedExplainer
    from aliquot_scorer.http.server import run_server
    from aliquot_scorer.http.service import Records

    second = ChampionSource(study, shadow) if shadow else None
    records = Records(ledger_location(study), StudyForm.of(study.settings.data), second, StudyScreens(study))
    run_server(ChampionSource(study), host, port, workers, TrackedExplainer(), records)
