"""Translates affixes into regular expressions for foma, the finite-state compiler.

The transducers work on a word followed by symbols for its grammatical features. Affixes compete in a *slot*, which puts
the marker `Open` after the word. The first affix that fits removes it, so that no later one applies. A condition on the
stem is tested before any affix changes it, and leaves a *flag* among the features. Capitalised names, such as `Word`
and `Affix`, are defined at the top of the script. In foma, `a:b` rewrites a as b, `0` is nothing, and `.o.` composes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from upsynth_morph.extended.foma.symbols import Symbols, cell, outward, repeated, symbol, union
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, Affix, Edit, Slot
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, COPY_STEM, EDGE, MOVED, PREFIX, SUFFIX, SegmentSet

Condition = tuple[int, SegmentSet]
"""The index of a place in `AFFIX_PLACES`, such as the stem's last vowel, and the segments that may be there."""


def copies(edit: Edit) -> bool:
    """Returns whether an edit reduplicates. A transducer cannot copy, so the script lists what such an edit gives."""
    return any(COPY_1 <= code <= COPY_STEM for code in edit.new)


class AffixWriter:
    """Writes the affixes of one program. A `direction` is 1 for the end of the word, and -1 for its start."""

    def __init__(self, symbols: Symbols, slots: Iterable[Slot]) -> None:
        self._symbols, self._tiers = symbols, symbols.alphabet.tiers
        conditions = (condition for slot in slots for affix in slot.affixes for condition in affix.guard.conditions)
        on_stem = dict.fromkeys(condition for condition in conditions if AFFIX_PLACES[condition[0]].origin != "edge")
        self.flags = {condition: symbol(f"<shape {number}>") for number, condition in enumerate(on_stem, 1)}

    def flagging(self, condition: Condition) -> str:
        """Returns the rule that flags the stems that meet a condition."""
        place = AFFIX_PLACES[condition[0]]
        stems = self._words_with(place, condition[1], -1 if place.origin == "start" else 1)
        return f"Optionally({stems} 0:{self.flags[condition]} Feature*)"

    def rule(self, slot: Slot, affix: Affix, results: Mapping[str, str]) -> str:
        """Returns the transducer for an affix. If the affix `copies`, `results` must map each word to its outcome."""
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
            suffix = self._symbols.word(SUFFIX + edit.new if edit.new else "")
            return f"Open -> {suffix} || _ {cells} .#."  # A plain suffix simply takes the marker's place.
        else:
            change = self._change(edit, direction)
        return f"Affix({cells}, {' .o. '.join([*edges, change])})"

    def _words_with(self, place: Place, segments: SegmentSet, direction: int) -> str:
        """Returns the language of the words that have one of `segments` at a place. `EDGE` admits a shorter word."""
        tier, other = self._tier(place)
        step = f"[{outward(direction, tier, other)}]"
        found = self._symbols.among(segments & self._tiers[place.tier])
        options = [outward(direction, "Word", found, other, repeated(step, place.n - 1))]
        if EDGE in segments:
            options.append(outward(direction, other, f"{step}^<{place.n}" if place.n > 1 else ""))
        return f"[{' | '.join(options)}]"

    def _tier(self, place: Place) -> tuple[str, str]:
        """Returns one member of a place's tier, and any run of symbols that are not in it."""
        tier = self._symbols.among(self._tiers[place.tier])
        return tier, "Boundary*" if place.tier == "segment" else f"[[Letter - {tier}] | Boundary]*"

    def _change(self, edit: Edit, direction: int) -> str:
        """Returns a transducer that makes an edit, and accepts only the words that the edit fits."""
        (old, new, anchor), word = edit, self._symbols.word
        if anchor == ROOT:
            return self._pattern(new)
        if anchor is None and new.endswith(MOVED):  # A prefix moves to the end.
            return f"{word(old)}:0 Word 0:{word(SUFFIX + new[:-1] + old)}"
        if anchor is not None:
            direction = -1 if anchor.origin == "start" else 1
        removed = f"[{outward(direction, 'Letter', 'Boundary*')}]^{len(old)}" if ANY in old else word(old)
        if anchor is not None:  # The word is cut after the anchor, and the part up to there is edited at its end.
            member, others = self._tier(anchor)
            up_to_anchor, edited = (
                outward(direction, "Word", member),
                outward(direction, "Word", f"[{removed}]:{word(new)}"),
            )
            rest = repeated(f"[{outward(direction, member, others)}]", anchor.n - 1)
            return outward(direction, f"[{up_to_anchor} .o. {edited}]", others, rest)
        boundary = word(SUFFIX if direction > 0 else PREFIX)
        added = word(SUFFIX + new if direction > 0 else new + PREFIX) if new else "0"
        if not old:
            return outward(direction, "Word", f"0:{added}")
        kept = f"[Word - [{outward(direction, 'Word', boundary)}]]"  # A boundary just before the removed part goes too.
        return outward(direction, kept, f"[{outward(direction, boundary + '*', removed)}]:{added}")

    def _pattern(self, pattern: str) -> str:
        """Returns a root-and-pattern edit: it keeps the consonants, and puts the pattern's segments between them."""
        first, *others = (f"0:{self._symbols.word(part)}" for part in pattern.split(ANY))
        steps = " [Vowel:0]* ".join(f"[Consonant | Boundary] {added}" for added in others)
        return f"Vowel* {first} {steps} Vowel*" if others else union([])
