"""Vowel harmony hides that two affixes are one, so it is guessed before them, and undone to read them off."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from upsynth_morph.extended.alignment import shared_span
from upsynth_morph.extended.rules.affixes import Base, Guard
from upsynth_morph.extended.rules.sound_rules import (
    IN_SUFFIX,
    NEIGHBOUR_PLACES,
    PRESENT,
    SOUND_PLACES,
    VOWEL_PLACES,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.segments.alphabet import EDGE, Alphabet, SegmentSet

LEFT = Place("left", "harmonic", 1)
FEWEST = 3
"""Of the cases from which a second rule is guessed."""


class _Token(NamedTuple):
    """A vowel in a suffix, with the vowel before it, the set of the last harmonic one, and its surroundings."""

    letter: str
    previous: str
    side: int | None
    frames: list[tuple[str, str]]


def guessed_harmony(fit: Fit, endings: Sequence[str]) -> tuple[SoundRule, ...]:
    """SegmentPairs the vowels that stand in the same surroundings in suffixes, but after different vowels."""
    alphabet = fit.table.alphabet
    if not alphabet.harmony:
        return ()
    tokens = list(_tokens(fit, endings))
    sides = [[each for each in tokens if each.side == side] for side in (0, 1)]
    lesser = [each for each in map(_within_a_set, sides, alphabet.harmony) if each]
    for old, new, triggers in lesser:
        tokens = [
            each._replace(letter=old) if each.letter == new and each.previous in triggers else each for each in tokens
        ]
    pairs, triggers = _between_sets(tokens, alphabet)
    rules = [_spreading(alphabet, pairs, LEFT, triggers)] * bool(pairs)
    for old, new, triggers in lesser:
        own = _frames(each for each in tokens if each.letter == old and each.previous in triggers)
        sources = {a: _frames(each for each in tokens if each.letter == a) for a, b in pairs.items() if b == old}
        source = max(sources, key=lambda a: _likeness(own, sources[a]) + _likeness(sources[a], own), default=old)
        rules.insert(0, _spreading(alphabet, {source: new}, VOWEL_PLACES[0], triggers))
    return tuple(rules)


def _tokens(fit: Fit, endings: Sequence[str]) -> Iterator[_Token]:
    alphabet = fit.table.alphabet
    side_of = {vowel: side for side, members in enumerate(alphabet.harmony) for vowel in members}
    for cell in fit.table.cells[: fit.table.inflected]:
        stem, side, previous = Base.of(alphabet, fit.bases[cell.row].whole, endings=endings).text, None, EDGE
        end = shared_span(stem, cell.form, alphabet.vowels)[1]
        for i, letter in enumerate(cell.form):
            if letter in alphabet.vowels:
                if i >= end:
                    around = cell.form[i - 1] if i > end else "", cell.form[i + 1 : i + 2]
                    frame = "_".join(EDGE if each in alphabet.vowels else each for each in around)
                    yield _Token(letter, previous, side, [(frame, feature) for feature in cell.features])
                side, previous = side_of.get(letter, side), letter


def _frames(tokens: Iterable[_Token]) -> Counter[tuple[str, str]]:
    return Counter(frame for each in tokens for frame in each.frames)


def _likeness(one: Counter[tuple[str, str]], other: Counter[tuple[str, str]]) -> float:
    """The share of the first's surroundings that the second has too."""
    return sum(count for frame, count in one.items() if frame in other) / max(1, one.total())


def _within_a_set(tokens: Sequence[_Token], members: SegmentSet) -> tuple[str, str, SegmentSet] | None:
    """A vowel, a rarer one that takes its place after some vowels, and those."""
    own = {letter: [each for each in tokens if each.letter == letter] for letter in sorted(members)}
    frames, best, found = {letter: _frames(each) for letter, each in own.items()}, 0.0, None
    for old, new in permutations(own, 2):
        if FEWEST <= len(own[new]) <= len(own[old]) * 2 and (likeness := _likeness(frames[new], frames[old])) > 0.4:
            alike = (
                each for each in own[old] if sum(frame in frames[new] for frame in each.frames) > 0.7 * len(each.frames)
            )
            rivals = Counter(each.previous for each in alike)
            after = Counter(each.previous for each in own[new])
            triggers = frozenset(each for each in after if after[each] > rivals[each]) - {EDGE}
            clashes = (after & rivals).total()
            is_clear = (
                new in triggers
                and clashes <= min(after.total(), rivals.total()) / 5
                and rivals.total() >= after.total() / 3
            )
            if is_clear and (score := likeness * (after.total() - 3 * clashes)) > best:
                best, found = score, (old, new, triggers)
    return found


def _between_sets(tokens: Sequence[_Token], alphabet: Alphabet) -> tuple[dict[str, str], SegmentSet]:
    """The vowels that change, and after which."""
    frames: dict[tuple[int | None, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for each in tokens:
        frames[each.side, each.letter].update(each.frames)
    sizes = [sum(each.total() for (own, _), each in frames.items() if own == side) + 1 for side in (0, 1)]
    best, found = 0, (dict[str, str](), SegmentSet())
    for side, other in ((0, 1), (1, 0)):
        pairs, support = {}, 0
        for old in sorted(alphabet.vowels - alphabet.harmony[other]):
            if frames[other, old].total() / sizes[other] < frames[side, old].total() / sizes[side] / 4:
                news = sorted(alphabet.vowels - alphabet.harmony[side])
                shared = {new: (frames[side, old] & frames[other, new]).total() for new in news}
                new = max(
                    shared, key=lambda each: shared[each] / (frames[other, each].total() + frames[side, old].total())
                )
                if new != old and shared[new] > min(frames[side, old].total(), frames[other, new].total()) / 5:
                    pairs[old], support = new, support + shared[new]
        if support > max(best, min(sizes) / 10):
            at_start = sum(frames[None, new].total() - frames[None, old].total() for old, new in pairs.items()) > 0
            best, found = support, (pairs, alphabet.harmony[other].union(EDGE * at_start))
    return found


def harmonies(rules: Sequence[SoundRule]) -> tuple[SoundRule, ...]:
    """The rules that substitute by a vowel at a distance, whatever stands between."""
    return tuple(
        rule
        for rule in rules
        if (
            rule.agreement.source in VOWEL_PLACES
            if rule.agreement
            else rule.spreads and rule.context.keys() & VOWEL_PLACES
        )
        and not any(place in NEIGHBOUR_PLACES for place in rule.context)
    )


@lru_cache(1 << 14)
def undone(rules: tuple[SoundRule, ...], form: str) -> tuple[str, ...]:
    """Spellings, other than its own, that these rules of harmony could turn into a form."""
    found = []
    for choice in (0, -1):
        letters = list(form)
        for rule in reversed(rules):
            for i, letter in enumerate(letters):
                if (olds := [old for old, new in rule.changes if new == letter]) and all(_agreements(rule, form, i)):
                    letters[i] = olds[choice]
        found.append("".join(letters))
    return tuple(each for each in dict.fromkeys(found) if each != form)


def _agreements(rule: SoundRule, form: str, at: int) -> Iterator[bool]:
    for place, letters in rule.context.items():
        if place in VOWEL_PLACES:
            beyond = form[:at][::-1] if place.origin == "left" else form[at + 1 :]
            vowels = [each for each in beyond if each in rule.alphabet.tiers[place.tier]]
            yield (vowels[place.n - 1] if place.n <= len(vowels) else EDGE) in letters


def _spreading(alphabet: Alphabet, pairs: dict[str, str], place: Place, triggers: SegmentSet) -> SoundRule:
    conditions = (SOUND_PLACES.index(place), triggers), (SOUND_PLACES.index(IN_SUFFIX), PRESENT)
    return SoundRule(alphabet, tuple(pairs.items()), Guard(conditions=conditions))
