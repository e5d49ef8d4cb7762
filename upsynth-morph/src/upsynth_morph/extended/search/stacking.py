"""The data may not show whether two affixes stack or compete. If their features are of different kinds, they stack."""

from __future__ import annotations

from itertools import product

from upsynth_morph.extended.rules.affixes import Affix
from upsynth_morph.extended.search.affix_search import affixes_of, without_empty_slots
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.guards import dimensions
from upsynth_morph.extended.search.repairs import span


def restack(fit: Fit) -> Fit:
    """Moves each plain affix, at no cost in bits, to a slot where no other could block it in a new bundle."""
    kinds = {name: number for number, group in enumerate(dimensions(fit.table)) for name in group}

    def could_meet(a: Affix, b: Affix) -> bool:
        pairs = product(a.guard.every | a.guard.some, b.guard.every | b.guard.some)
        return a != b and not any(x != y and kinds[x] == kinds[y] for x, y in pairs)

    for index, affix in affixes_of(fit):
        if affix.edit.old or affix.guard.conditions or fit.table.effort.is_late:
            continue
        slots = fit.morphology.slots
        others = span(fit.morphology, slots[index].kind)
        rivals = {i: sum(could_meet(affix, each) for each in slots[i].affixes) for i in others}
        if not rivals[index] or len(fit.users(index, affix)) < 3:
            continue
        for other in (i for i in reversed(others) if not rivals[i]):
            cells = fit.grouping.admitted(affix.guard)
            trial = fit.replacing(index, affix).with_affixes(other, (*slots[other].affixes, affix), cells)
            if not fit.beats(trial):
                fit = trial
                break
    return without_empty_slots(fit)
