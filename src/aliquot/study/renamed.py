"""Settings that have moved since a release. They are read at the old place until `aliquot run` moves them."""

from typing import Any

from aliquot_scorer.errors import InputError

RENAMED = {"prepare.omics.covariates": "data.covariates"}  # the former dotted key: today's


def rename(tree: dict[str, Any]) -> None:
    for old, new in RENAMED.items():
        (*sections, key), (*new_sections, new_key) = old.split("."), new.split(".")
        source: Any = tree
        for name in sections:
            source = source.get(name) if isinstance(source, dict) else None
        if not isinstance(source, dict) or key not in source:
            continue
        target = tree
        for name in new_sections:
            target[name] = target.get(name) or type(tree)()
            target = target[name]
        if target.get(new_key):
            raise InputError(f"params.yaml: {old} is now called {new}, and both are set. Remove one.")
        target[new_key] = source.pop(key)
        if hasattr(source, "ca") and key in source.ca.items:
            target.ca.items[new_key] = source.ca.items.pop(key)  # type: ignore[attr-defined]
