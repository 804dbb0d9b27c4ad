"""The base of every section of `params.yaml`."""

from pydantic import BaseModel, ConfigDict


class SettingsGroup(BaseModel):
    """A field's docstring is its entry in the generated reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )
