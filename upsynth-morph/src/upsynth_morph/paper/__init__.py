"""`grammar=paper`: the model of Ellis, Solar-Lezama and Tenenbaum (2015), from section 3 of their supplement.

Each row of the table has a hidden stem. Each column adds a suffix, which is chosen by the stem's last sound.
"""

from upsynth_morph.grammars import GrammarHooks
from upsynth_morph.paper.columns import Columns, own_context

TYPES = (Columns,)


def hooks() -> GrammarHooks:
    from upsynth_morph.paper.guessing import propose
    from upsynth_morph.paper.inflector import PaperInflector
    from upsynth_morph.paper.objective import input_prior, meanings, noise_model, sketch
    from upsynth_morph.paper.stems import infer

    return GrammarHooks(own_context, sketch, meanings, noise_model, input_prior, PaperInflector, propose, infer)
