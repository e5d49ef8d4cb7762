"""Vowel harmony hides that two affixes are one, so it is guessed before them, and undone to read them off."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import LCSseq

from upsynth_morph.extended.affixes import Guard
from upsynth_morph.extended.alphabet import EDGE
from upsynth_morph.extended.phonology import IN_SUFFIX, NEIGHBOURS, PRESENT, SOUND_PLACES, VOWELS, SoundRule
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.fit import Fit

LEFT = Place("left", "harmonic", 1)


def first_guess(fit: Fit) -> tuple[SoundRule, ...]:
    """Pairs the vowels that stand in the same surroundings in suffixes, one after each of the two sets of vowels."""
    alphabet = fit.table.alphabet
    if not alphabet.harmony:
        return ()
    side_of = {vowel: side for side, members in enumerate(alphabet.harmony) for vowel in members}
    frames: dict[tuple[int | None, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for cell in fit.table.cells[: fit.table.inflected]:
        matches = [each for each in LCSseq.opcodes(fit.bases[cell.row].text, cell.form) if each.tag == "equal"]
        end = max(matches, key=lambda each: each.dest_end - each.dest_start).dest_end if matches else len(cell.form)
        side = None
        for i, letter in enumerate(cell.form):
            if i >= end and letter in alphabet.vowels:
                before, after = cell.form[i - 1] if i > end else "", cell.form[i + 1 : i + 2]
                frame = tuple(EDGE if each in alphabet.vowels else each for each in (before, after))
                frames[side, letter].update(("".join(frame), feature) for feature in cell.features)
            side = side_of.get(letter, side)
    sizes = [sum(each.total() for (own, _), each in frames.items() if own == side) + 1 for side in (0, 1)]
    best, rules = 0, tuple[SoundRule, ...]()
    for side, other in ((0, 1), (1, 0)):
        pairs, support = {}, 0
        for old in sorted(alphabet.vowels):
            if frames[other, old].total() / sizes[other] < frames[side, old].total() / sizes[side] / 4:
                shared = {
                    new: (frames[side, old] & frames[other, new]).total()
                    for new in sorted(alphabet.vowels - alphabet.harmony[side])
                }
                new = max(
                    shared, key=lambda each: shared[each] / (frames[other, each].total() + frames[side, old].total())
                )
                if new != old and shared[new] > min(frames[side, old].total(), frames[other, new].total()) / 5:
                    pairs[old], support = new, support + shared[new]
        if support > max(best, min(sizes) / 10):
            at_start = sum(frames[None, new].total() - frames[None, old].total() for old, new in pairs.items()) > 0
            context = {LEFT: alphabet.harmony[other].union(EDGE * at_start), IN_SUFFIX: PRESENT}
            conditions = tuple((SOUND_PLACES.index(place), letters) for place, letters in context.items())
            best, rules = support, (SoundRule(alphabet, tuple(pairs.items()), Guard(conditions=conditions)),)
    return rules


def harmonies(rules: Sequence[SoundRule]) -> tuple[SoundRule, ...]:
    """The rules that substitute by a vowel at a distance, whatever stands between."""
    return tuple(
        rule
        for rule in rules
        if rule.spreads
        and any(place in VOWELS for place in rule.context)
        and not any(place in NEIGHBOURS for place in rule.context)
    )


@lru_cache(1 << 14)
def undone(rules: tuple[SoundRule, ...], form: str) -> tuple[str, ...]:
    """Spellings, other than its own, that these rules of harmony could turn into a form."""
    found = []
    for choice in (0, -1):
        letters = list(form)
        for rule in reversed(rules):
            for i, letter in enumerate(letters):
                if (olds := [old for old, new in rule.pairs if new == letter]) and all(_agreements(rule, form, i)):
                    letters[i] = olds[choice]
        found.append("".join(letters))
    return tuple(each for each in dict.fromkeys(found) if each != form)


def _agreements(rule: SoundRule, form: str, at: int) -> Iterator[bool]:
    for place, letters in rule.context.items():
        if place in VOWELS:
            beyond = form[:at][::-1] if place.origin == "left" else form[at + 1 :]
            vowels = [each for each in beyond if each in rule.alphabet.tiers[place.tier]]
            yield (vowels[place.n - 1] if place.n <= len(vowels) else EDGE) in letters
