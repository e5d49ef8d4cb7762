"""Affixes as foma rules.

A slot puts the marker `Open` after the word. The first affix that fits removes it, so that no later one applies.
Conditions on the stem are tested before any affix changes it, and leave a flag among the word's features.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from upsynth_morph.extended.foma.symbols import Symbols, cell, outward, repeated, symbol, union
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, Affix, Edit, Slot
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, COPY_STEM, EDGE, MOVED, PREFIX, SUFFIX, SegmentSet

Condition = tuple[int, SegmentSet]


def copies(edit: Edit) -> bool:
    """Whether an edit reduplicates. A transducer cannot copy, so the script lists what such an edit gives."""
    return any(COPY_1 <= code <= COPY_STEM for code in edit.new)


class AffixWriter:
    def __init__(self, symbols: Symbols, slots: Iterable[Slot]) -> None:
        self._symbols, self._tiers = symbols, symbols.alphabet.tiers
        conditions = (condition for slot in slots for affix in slot.affixes for condition in affix.guard.conditions)
        on_stem = dict.fromkeys(condition for condition in conditions if AFFIX_PLACES[condition[0]].origin != "edge")
        self.flags = {condition: symbol(f"<shape {number}>") for number, condition in enumerate(on_stem, 1)}

    def flagging(self, condition: Condition) -> str:
        """The rule that flags the stems that meet a condition."""
        place = AFFIX_PLACES[condition[0]]
        stems = self._words_with(place, condition[1], -1 if place.origin == "start" else 1)
        return f"Optionally({stems} 0:{self.flags[condition]} Feature*)"

    def rule(self, slot: Slot, affix: Affix, results: Mapping[str, str]) -> str:
        """`results` maps words to what the affix makes of them, and is needed only if it `copies`."""
        guard, edit = affix
        cells = cell(guard, *(self.flags[condition] for condition in guard.conditions if condition in self.flags))
        direction = -1 if slot.kind == "prefix" else 1
        edges = [
            self._words_with(AFFIX_PLACES[place], segments, direction)
            for place, segments in guard.conditions
            if (place, segments) not in self.flags
        ]
        if copies(edit):
            change = union(f"{self._symbols.word(old)}:{self._symbols.word(new)}" for old, new in results.items())
        elif slot.kind == "suffix" and not (edges or edit.old or edit.anchor or MOVED in edit.new):
            return f"Open -> {self._symbols.word(edit.new and SUFFIX + edit.new)} || _ {cells} .#."
        else:
            change = self._change(edit, direction)
        return f"Affix({cells}, {' .o. '.join([*edges, change])})"

    def _words_with(self, place: Place, segments: SegmentSet, direction: int) -> str:
        """The words whose nth last member of a tier is among `segments`; the nth first, if `direction` is -1."""
        tier, other = self._tier(place)
        step = f"[{outward(direction, tier, other)}]"
        found = self._symbols.among(segments & self._tiers[place.tier])
        options = [outward(direction, "Word", found, other, repeated(step, place.n - 1))]
        if EDGE in segments:
            options.append(outward(direction, other, f"{step}^<{place.n}" * (place.n > 1)))
        return f"[{' | '.join(options)}]"

    def _tier(self, place: Place) -> tuple[str, str]:
        """One member of a place's tier, and any run of symbols that are not in it."""
        tier = self._symbols.among(self._tiers[place.tier])
        return tier, "Boundary*" if place.tier == "segment" else f"[[Letter - {tier}] | Boundary]*"

    def _change(self, edit: Edit, direction: int) -> str:
        """A transducer that accepts the words that an edit fits."""
        (old, new, anchor), word = edit, self._symbols.word
        if anchor == ROOT:
            return self._pattern(new)
        if anchor is None and new.endswith(MOVED):
            return f"{word(old)}:0 Word 0:{word(SUFFIX + new[:-1] + old)}"
        direction = direction if anchor is None else -1 if anchor.origin == "start" else 1
        lost = f"[{outward(direction, 'Letter', 'Boundary*')}]^{len(old)}" if ANY in old else word(old)
        if anchor is not None:
            tier, other = self._tier(anchor)
            head = f"[{outward(direction, 'Word', tier)} .o. {outward(direction, 'Word', f'[{lost}]:{word(new)}')}]"
            return outward(direction, head, other, repeated(f"[{outward(direction, tier, other)}]", anchor.n - 1))
        boundary = SUFFIX if direction > 0 else PREFIX
        added = word(new and (boundary + new if direction > 0 else new + boundary))
        if not old:
            return outward(direction, "Word", f"0:{added}")
        kept = f"[Word - [{outward(direction, 'Word', word(boundary))}]]"
        return outward(direction, kept, f"[{outward(direction, word(boundary) + '*', lost)}]:{added}")

    def _pattern(self, pattern: str) -> str:
        first, *others = (f"0:{self._symbols.word(part)}" for part in pattern.split(ANY))
        steps = " [Vowel:0]* ".join(f"[Consonant | Boundary] {added}" for added in others)
        return f"Vowel* {first} {steps} Vowel*" if others else union([])
