"""Options of the form NAME=VALUE."""

from aliquot_scorer.errors import InputError


def pairs(texts: tuple[str, ...], form: str) -> dict[str, str]:
    found = {}
    for text in texts:
        key, separator, value = text.partition("=")
        if not (key and separator):
            raise InputError(f"{text!r} is not of the form {form}.")
        if key in found:
            raise InputError(f"{form.split()[0]} gives {key!r} more than once. Keep one.")
        found[key] = value
    return found
