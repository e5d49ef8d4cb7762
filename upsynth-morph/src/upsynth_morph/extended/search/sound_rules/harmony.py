"""Guesses vowel harmony from the distribution of vowels in suffixes, before any affix is known.

Harmony hides that two suffixes are one, as with Turkish -lar and -ler, so the affixes are read off forms in which it
has been undone. The alphabet has two *harmony sets* of vowels that seldom share a word, such as back and front. Two
suffix vowels are taken to alternate if they are in complementary distribution: they occur in the same *frames* (the
adjacent consonants and a feature of the form, such as l_r in PL), but after different vowels.
"""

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
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import Harmony
from upsynth_morph.extended.segments.alphabet import EDGE, Alphabet, SegmentSet

PREVIOUS_VOWEL, PREVIOUS_HARMONIC = Place("left", "vowel", 1), Place("left", "harmonic", 1)

Frame = tuple[str, str]
"""The consonants around a vowel, and one feature of its cell."""


class _SuffixVowel(NamedTuple):
    """One occurrence (token) of a vowel after the stem of a form."""

    vowel: str
    previous: str
    """The vowel before it."""
    harmony_set: int | None
    """The set of the last non-neutral vowel before it, if there is one."""
    frames: list[Frame]


class _MinorHarmony(NamedTuple):
    """Within one harmony set, `old` becomes `new` after the `triggers`. Turkish rounding is an example."""

    old: str
    new: str
    triggers: SegmentSet


def guess_harmony(start: Hypothesis, endings: Sequence[str]) -> tuple[SoundRule, ...]:
    """Returns a rule between the alphabet's two harmony sets, and then at most one rule within each set.

    `start` has the lemmas as its stems, and `endings` are those that lemmas lose when they are inflected.
    The order matters: the vowel that triggers a rule within a set may be one that the first rule made.
    """
    alphabet = start.data.alphabet
    if not alphabet.harmony:
        return ()
    tokens = list(_suffix_vowels(start, endings))
    by_set = [[token for token in tokens if token.harmony_set == number] for number in (0, 1)]
    minor = list(filter(None, map(_within_a_set, by_set, alphabet.harmony)))
    for old, new, triggers in minor:  # Undo these, so that they do not blur the harmony between the sets.
        tokens = [
            token._replace(vowel=old) if token.vowel == new and token.previous in triggers else token
            for token in tokens
        ]
    pairs, triggers = _between_sets(tokens, alphabet)
    rules = [_harmony_rule(alphabet, pairs, PREVIOUS_HARMONIC, triggers)] if pairs else []
    rules += [_harmony_rule(alphabet, {old: new}, PREVIOUS_VOWEL, triggers) for old, new, triggers in minor]
    return tuple(rules)


def _suffix_vowels(start: Hypothesis, endings: Sequence[str]) -> Iterator[_SuffixVowel]:
    """Yields every vowel that follows the part which a form shares with its stem."""
    alphabet = start.data.alphabet
    set_of = {vowel: number for number, vowels in enumerate(alphabet.harmony) for vowel in vowels}
    for cell in start.data.cells[: start.data.inflected]:
        stem = Base.of(alphabet, start.bases[cell.row].whole, endings=endings).text
        _, stem_end = shared_span(stem, cell.form, alphabet.vowels)
        harmony_set, previous = None, EDGE
        for i, vowel in enumerate(cell.form):
            if vowel not in alphabet.vowels:
                continue
            if i >= stem_end:
                around = cell.form[i - 1] if i > stem_end else "", cell.form[i + 1 : i + 2]
                consonants = "_".join(EDGE if segment in alphabet.vowels else segment for segment in around)
                yield _SuffixVowel(vowel, previous, harmony_set, [(consonants, feature) for feature in cell.features])
            harmony_set, previous = set_of.get(vowel, harmony_set), vowel


def _frames(tokens: Iterable[_SuffixVowel]) -> Counter[Frame]:
    return Counter(frame for token in tokens for frame in token.frames)


def _coverage(first: Counter[Frame], second: Counter[Frame]) -> float:
    """The share of the first's frames that the second has too."""
    return sum(count for frame, count in first.items() if frame in second) / max(1, first.total())


def _within_a_set(tokens: Sequence[_SuffixVowel], vowels: SegmentSet) -> _MinorHarmony | None:
    """Returns the clearest alternation between two of these vowels, by the vowel before them, or None."""
    tokens_of = {vowel: [token for token in tokens if token.vowel == vowel] for vowel in sorted(vowels)}
    frames = {vowel: _frames(own) for vowel, own in tokens_of.items()}
    best_score, best = 0.0, None
    for old, new in permutations(tokens_of, 2):
        coverage = _coverage(frames[new], frames[old])
        most_tokens = Harmony.MOST_DERIVED * len(tokens_of[old])
        if not Harmony.FEWEST_TOKENS <= len(tokens_of[new]) <= most_tokens or coverage <= Harmony.COVERAGE:
            continue
        # The vowels that come before each of the two, in comparable frames.
        before_new = Counter(token.previous for token in tokens_of[new])
        before_old = Counter(
            token.previous
            for token in tokens_of[old]
            if sum(frame in frames[new] for frame in token.frames) > Harmony.SAME_FRAMES * len(token.frames)
        )
        triggers = frozenset(vowel for vowel in before_new if before_new[vowel] > before_old[vowel]) - {EDGE}
        clashes = (before_new & before_old).total()
        is_complementary = clashes <= min(before_new.total(), before_old.total()) * Harmony.MOST_CLASHES
        has_evidence = before_old.total() >= before_new.total() / Harmony.MOST_DERIVED_IN_FRAMES
        score = coverage * (before_new.total() - Harmony.CLASH_WEIGHT * clashes)
        if new in triggers and is_complementary and has_evidence and score > best_score:
            best_score, best = score, _MinorHarmony(old, new, triggers)
    return best


def _between_sets(tokens: Sequence[_SuffixVowel], alphabet: Alphabet) -> tuple[dict[str, str], SegmentSet]:
    """Returns the vowels that change after one of the two sets, with what each becomes, and the change's triggers.

    Either set may be the *basic* one, after which suffixes have their underlying vowels. The other is *derived*.
    """
    frames: dict[tuple[int | None, str], Counter[Frame]] = defaultdict(Counter)  # By the set before, and the vowel.
    for token in tokens:
        frames[token.harmony_set, token.vowel].update(token.frames)
    sizes = [sum(counts.total() for (own, _), counts in frames.items() if own == number) + 1 for number in (0, 1)]
    best_support, best = 0, (dict[str, str](), SegmentSet())
    for basic, derived in ((0, 1), (1, 0)):
        outputs = {new: frames[derived, new] for new in sorted(alphabet.vowels - alphabet.harmony[basic])}
        pairs, support = {}, 0
        for old in sorted(alphabet.vowels - alphabet.harmony[derived]):
            own = frames[basic, old]
            if frames[derived, old].total() / sizes[derived] < own.total() / sizes[basic] * Harmony.LEFT_UNCHANGED:
                new, shared = _counterpart(own, outputs)
                if new != old and shared > min(own.total(), outputs[new].total()) * Harmony.SHARED_FRAMES:
                    pairs[old], support = new, support + shared
        if support > max(best_support, min(sizes) * Harmony.LEAST_SUPPORT):
            # If stems with only neutral vowels take the derived vowels, the word's edge is a trigger too.
            after_neutral = sum(frames[None, new].total() - frames[None, old].total() for old, new in pairs.items())
            triggers = alphabet.harmony[derived] | {EDGE} if after_neutral > 0 else alphabet.harmony[derived]
            best_support, best = support, (pairs, triggers)
    return best


def _counterpart(frames: Counter[Frame], others: dict[str, Counter[Frame]]) -> tuple[str, int]:
    """Returns the vowel whose frames are most like these, by Dice's coefficient, and the number that they share."""
    shared = {vowel: (frames & own).total() for vowel, own in others.items()}
    best = max(others, key=lambda vowel: shared[vowel] / (others[vowel].total() + frames.total()))
    return best, shared[best]


def _harmony_rule(alphabet: Alphabet, pairs: dict[str, str], place: Place, triggers: SegmentSet) -> SoundRule:
    """The rule that changes vowels in suffixes as `pairs` say, if the vowel at `place` is one of the triggers."""
    conditions = (SOUND_PLACES.index(place), triggers), (SOUND_PLACES.index(IN_SUFFIX), PRESENT)
    return SoundRule(alphabet, tuple(pairs.items()), Guard(conditions=conditions))


def harmony_rules(rules: Sequence[SoundRule]) -> tuple[SoundRule, ...]:
    """Those of the rules that depend on a vowel at a distance, whatever stands between."""
    return tuple(filter(_is_harmony, rules))


def _is_harmony(rule: SoundRule) -> bool:
    if not rule.context.keys().isdisjoint(NEIGHBOUR_PLACES):
        return False
    if rule.agreement:
        return rule.agreement.source in VOWEL_PLACES
    return rule.spreads and not rule.context.keys().isdisjoint(VOWEL_PLACES)


@lru_cache(1 << 14)
def undo_harmony(rules: tuple[SoundRule, ...], form: str) -> tuple[str, ...]:
    """Up to two other words that these harmony rules could turn into a form."""
    words = []
    for choice in (0, -1):  # If several vowels become the same one, take the first throughout, and then the last.
        segments = list(form)
        for rule in reversed(rules):
            for i, segment in enumerate(segments):
                olds = [old for old, new in rule.changes if new == segment]
                if olds and _is_triggered(rule, form, i):
                    segments[i] = olds[choice]
        words.append("".join(segments))
    return tuple(word for word in dict.fromkeys(words) if word != form)


def _is_triggered(rule: SoundRule, form: str, at: int) -> bool:
    """Whether the vowels around a position of a form are those that a rule asks for."""
    for place, allowed in rule.context.items():
        if place in VOWEL_PLACES:
            beyond = form[:at][::-1] if place.origin == "left" else form[at + 1 :]
            vowels = [segment for segment in beyond if segment in rule.alphabet.tiers[place.tier]]
            if (vowels[place.n - 1] if place.n <= len(vowels) else EDGE) not in allowed:
                return False
    return True
