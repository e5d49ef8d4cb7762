"""Exports a learned model, for foma or for editing."""

from __future__ import annotations

from upsynth import InputError, Model
from upsynth_morph.grammars import inflector
from upsynth_morph.lexicon import Lexicon

FORMATS = ("foma", "rules")


def export(model: Model, format: str) -> str:
    """Returns the text of a script for foma, or of a file of rules that the setting `rules` reads."""
    from upsynth_morph.extended.inflector import ExtendedInflector  # The paper's grammar does not need this import.

    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    if not isinstance(model.context, Lexicon) or not isinstance(rules := inflector(model), ExtendedInflector):
        raise InputError("only a morph model that was learned from a table with grammar=extended can be exported")
    return rules.foma_script() if format == "foma" else rules.rule_file()
