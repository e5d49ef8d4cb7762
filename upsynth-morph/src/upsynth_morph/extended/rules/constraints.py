"""What a user's file of rules demands of a program: parts that it must keep, and changes that it must not make.

A program (a `Morphology`) has slots of affixes and then ordered sound rules. The user's own rules are *given*. The
search may add rules around them, except for those that make a forbidden edit, such as adding -n, or a forbidden sound
change.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from upsynth_morph.extended.rules.affixes import Affix, Edit
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import SoundRule


class Constraints(NamedTuple):
    given: Morphology = Morphology()
    """A program must have these endings, slots and rules, in this order. It may have others between them."""
    forbidden_edits: frozenset[Edit] = frozenset()
    """No affix may make one of these edits, unless it is given."""
    forbidden_changes: frozenset[tuple[str, str]] = frozenset()
    """No sound rule may turn the first segment of one of these pairs into the second, unless it is given."""

    def is_given(self, rule: Affix | SoundRule) -> bool:
        if isinstance(rule, Affix):
            return any(rule in slot.affixes for slot in self.given.slots)
        return rule in self.given.sound_rules

    def forbids(self, rule: Affix | SoundRule) -> bool:
        if isinstance(rule, Affix):
            return rule.edit in self.forbidden_edits and not self.is_given(rule)
        changes = (*rule.pairs, *rule.changes) if self.forbidden_changes else ()
        return not self.forbidden_changes.isdisjoint(changes) and not self.is_given(rule)

    def are_kept_by(self, morphology: Morphology) -> bool:
        """Returns whether a program has all the given parts, in their order."""
        given, slots_left = self.given, iter(morphology.slots)  # Each given slot is sought after the last one found.
        return (
            morphology.endings[: len(given.endings)] == given.endings
            and given.lemma_prefix in ("", morphology.lemma_prefix)
            and _is_subsequence(given.sound_rules, morphology.sound_rules)
            and all(
                any(slot.kind == kept.kind and _is_subsequence(kept.affixes, slot.affixes) for slot in slots_left)
                for kept in given.slots
            )
        )


def _is_subsequence(part: Iterable[object], whole: Iterable[object]) -> bool:
    rest = iter(whole)
    return all(item in rest for item in part)
