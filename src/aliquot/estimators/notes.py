"""How a step says that it took a safe way round degenerate input."""


class FitNote(UserWarning):
    """The search counts these by their text, and the report lists them; so keep figures out of the text."""
