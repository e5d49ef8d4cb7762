"""`grammar=extended`: a hidden stem, affixes that stack by feature, and ordered sound rules.

| Module | Job |
|---|---|
| `segments/` | the table's segments, their features and their classes |
| `rules/` | affixes, sound rules and a whole `Morphology`, as objects that can be applied to words |
| `grammar`, `denotation`, `costs`, `objective` | the description length of programs, stems and exceptions |
| `encoding` | from a `Morphology` to its shortest program, the reverse of `denotation` |
| `search/` | finds a short program, and the stems |
| `prediction/` | fills the cells of new words, also by means that lie outside the description length |
| `inflector` | what the commands and reports ask of a learned model |
| `printing`, `class_table` | a program as text |
| `analysis` | from a form to its possible stems and tags |
| `rule_files/`, `foma/` | a program as a file to edit and read back, and as a script for foma |
| `saved`, `migration` | the classes in a model file, and the upgrade of older files |
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from upsynth_morph.extended import migration, saved
from upsynth_morph.grammars import GrammarHooks

TYPES = (*saved.TYPES, *migration.TYPES)


def hooks() -> GrammarHooks:
    from upsynth_morph.extended.inflector import ExtendedInflector
    from upsynth_morph.extended.objective import input_prior, meanings, noise_model, own_context, sketch

    propose, infer = _search_hook("propose"), _search_hook("infer")
    return GrammarHooks(own_context, sketch, meanings, noise_model, input_prior, ExtendedInflector, propose, infer)


def _search_hook(name: str) -> Callable[..., Any]:
    """Returns a function of the search, which is imported only when it is called. A saved model opens without it."""
    return lambda *arguments: getattr(import_module("upsynth_morph.extended.search.proposals"), name)(*arguments)
