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

from upsynth_morph.extended import migration, saved
from upsynth_morph.grammars import GrammarHooks

TYPES = (*saved.TYPES, *migration.TYPES)


def hooks() -> GrammarHooks:
    from upsynth_morph.extended.inflector import ExtendedInflector
    from upsynth_morph.extended.objective import input_prior, meanings, noise_model, own_context, sketch
    from upsynth_morph.extended.search.proposals import infer, propose

    return GrammarHooks(own_context, sketch, meanings, noise_model, input_prior, ExtendedInflector, propose, infer)
