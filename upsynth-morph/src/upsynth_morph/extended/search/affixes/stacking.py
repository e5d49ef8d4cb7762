"""Breaks ties in favour of affixes that stack.

Affixes in one *slot* compete, so a word takes at most one of them, while affixes in different slots combine. A table
with PL;NOM -lar and SG;LOC -da does not show which is right, and both cost the same bits. But if the two affixes mark
different categories, such as number and case, a new tag like PL;LOC will probably need both.
"""

from __future__ import annotations

from itertools import product

from upsynth_morph.extended.rules.affixes import Affix
from upsynth_morph.extended.search.affixes.repairs import slots_of_kind
from upsynth_morph.extended.search.guard_tests import feature_categories
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import Affixes


def restack(hypothesis: Hypothesis) -> Hypothesis:
    """Moves each unconditional affix, if that costs no bits, to a slot where no other could block it in a new tag."""
    category = {name: number for number, names in enumerate(feature_categories(hypothesis.data)) for name in names}

    def could_cooccur(first: Affix, second: Affix) -> bool:
        """Whether one tag could ask for both: they need no two features of one category, such as two cases."""
        pairs = product(first.guard.every | first.guard.some, second.guard.every | second.guard.some)
        return first != second and not any(one != other and category[one] == category[other] for one, other in pairs)

    for index, affix in hypothesis.data.work.budget.iterate(hypothesis.free_affixes):
        if affix.edit.old or affix.guard.conditions:
            continue
        slots = hypothesis.morphology.slots
        same_kind = slots_of_kind(hypothesis.morphology, slots[index].kind)
        clear = [i for i in same_kind if not any(could_cooccur(affix, other) for other in slots[i].affixes)]
        if index in clear or len(hypothesis.users(index, affix)) < Affixes.FEWEST_USERS_TO_STACK:
            continue
        without, cells = hypothesis.replacing(index, affix), hypothesis.features.admitted(affix.guard)
        trials = (without.with_affixes(i, (*slots[i].affixes, affix), cells) for i in reversed(clear))
        hypothesis = next((trial for trial in trials if not hypothesis.beats(trial)), hypothesis)
    return hypothesis.without_empty_slots()
