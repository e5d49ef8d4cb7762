"""The edits that the wrong cells ask for."""

from __future__ import annotations

from collections import defaultdict

from upsynth_morph.extended.rules.morphology import Derivation
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.harmony import harmonies
from upsynth_morph.extended.search.repairs import Key, Repair, repairs
from upsynth_morph.extended.search.table import Table


class Votes:
    """Kept up to date cell by cell. An edit's `support` is the sum of what its voters would gain."""

    def __init__(self, table: Table) -> None:
        self.voters: dict[Key, dict[int, list[Repair]]] = defaultdict(dict)
        self.support: dict[Key, float] = defaultdict(float)
        self.by_cell: list[dict[Key, list[Repair]]] = [{} for _ in range(table.inflected)]
        self._derivations: list[Derivation | None] = [None] * table.inflected
        self._harmony: object = None

    def update(self, fit: Fit) -> None:
        if (harmony := harmonies(fit.morphology.sound_rules)) != self._harmony:
            self._harmony, self._derivations = harmony, [None] * len(self._derivations)
        for cell, (old, new) in enumerate(zip(self._derivations, fit.derivations, strict=False)):
            if old is new or old == new:
                continue
            for key, each in self.by_cell[cell].items():
                self.support[key] -= max([repair.gain for repair in each])
                del self.voters[key][cell]
                if not self.voters[key]:
                    del self.voters[key], self.support[key]
            self.by_cell[cell] = repairs(fit, cell, harmony) if fit.is_wrong[cell] else {}
            for key, each in self.by_cell[cell].items():
                self.support[key] += max([repair.gain for repair in each])
                self.voters[key][cell] = each
        self._derivations = list(fit.derivations[: len(self._derivations)])
