"""What the figures of grades are stored under."""

CALLS = "calls"  # the kind of curve that gives the share of a true grade's samples, by the grade called


def cut_key(grade: str, figure: str) -> str:
    """The key in `metrics.json` of a figure for this grade or a higher one, against the lower ones."""
    return f"from_{grade}_{figure}"


def cut_title(grade: str) -> str:
    return f"{grade} or higher"
