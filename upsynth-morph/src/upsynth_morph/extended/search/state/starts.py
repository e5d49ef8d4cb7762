"""Where a search starts: a hypothesis with no learned rules, and a guess at the endings of the lemmas.

A lemma ending is what inflection drops from the lemma, such as the -ar of Spanish hablar. Endings are found by aligning
each form with its lemma, and then growing a trie from the lemmas' ends for as long as the segments are often lost.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from upsynth_morph.extended.alignment import matching_blocks
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, SLOT_KINDS, Base
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import LemmaEndings

Loss = tuple[str, int]
"""A lemma, and the number of its final segments that one of its forms lacks."""


def first_hypothesis(data: TrainingData, endings: tuple[str, ...] = ()) -> Hypothesis:
    """Returns a hypothesis with only the user's rules.

    Each stem is the one that the user fixed, or else the lemma, or else what the lexeme's forms share.
    """
    given, bases = data.encoder.given, []
    endings = given.endings if given.slots or given.endings else endings
    slots = sorted([*data.fixed_slots, *given.slots], key=lambda slot: SLOT_KINDS.index(slot.kind))
    morphology = Morphology(tuple(slots), given.sound_rules, endings, lemma_prefix=data.lemma_prefix)
    for lexeme, row in zip(data.lexemes, data.rows, strict=True):
        cells = [data.cells[cell] for cell in row]
        stem = next((morphology.unprefixed(cell.form) for cell in cells if not cell.features), "")
        # A lemma that is the fixed stem plus an ending is kept, since `Base.of` cuts that ending off.
        if (fixed := data.prices.fixed_stems.get(lexeme)) and stem.removeprefix(fixed) not in endings:
            stem = fixed
        bases.append(Base.of(data.alphabet, stem or _common_substring([cell.form for cell in cells]), endings=endings))
    return Hypothesis.of(data, morphology, bases)


def _common_substring(forms: Sequence[str]) -> str:
    """Returns the longest substring that all the forms have or, if there is none, the shortest form."""
    shortest = min(forms, key=len)
    parts = (shortest[i : i + size] for size in range(len(shortest), 0, -1) for i in range(len(shortest) - size + 1))
    return next((part for part in parts if all(part in form for form in forms)), shortest)


def lemma_endings(data: TrainingData) -> tuple[str, ...]:
    """The commonest endings that lemmas lose when they are inflected, such as Spanish -ar. The longest is first."""
    lemmas, losses = {cell.row: cell.form for cell in data.cells[data.inflected :]}, list[Loss]()
    for cell in data.cells[: data.inflected]:
        if lemma := lemmas.get(cell.row):
            loose = min(2, len(lemma) // 3)  # A suffix may match the lemma's last two segments by chance.
            start, _, size = matching_blocks(lemma, cell.form, data.alphabet.vowels, loose)[-1]
            losses.append((lemma, len(lemma) - start - size))
    fewest = max(LemmaEndings.FEWEST_LEMMAS, len(lemmas) // LemmaEndings.RAREST)
    counts = Counter(dict(_endings_from("", losses, fewest)))
    return tuple(sorted((ending for ending, _ in counts.most_common(len(ENDING_CLASSES))), key=len, reverse=True))


def _endings_from(ending: str, losses: list[Loss], fewest: int) -> Iterator[tuple[str, int]]:
    """Yields `ending` and its extensions, in so far as forms lose them, each with its number of lemmas.

    `losses` are those of the lemmas that have `ending`. A lemma counts only for the longest of its endings, and an
    ending needs `fewest` lemmas.
    """
    size, lemmas_left = len(ending) + 1, {lemma for lemma, _ in losses}
    counts = Counter(lemma[-size:] for lemma in sorted(lemmas_left) if len(lemma) > size + 1)
    # A theme vowel, like the a, e or i before Spanish -r, shows as a position that very few segments fill.
    commonest = sum(count for _, count in counts.most_common(LemmaEndings.THEME_VOWELS))
    is_theme = bool(ending) and commonest >= LemmaEndings.THEME_COVERAGE * len(lemmas_left)
    least_share = LemmaEndings.THEME_LOSS_SHARE if is_theme else LemmaEndings.LOSS_SHARE
    for longer, count in counts.items():
        if count >= fewest and size <= LONGEST_ENDING:
            own = [(lemma, lost) for lemma, lost in losses if lemma.endswith(longer)]
            if _is_often_lost(longer, own, least_share):
                lemmas_left -= {lemma for lemma, _ in own}
                yield from _endings_from(longer, own, fewest)

    # If longer endings have taken some lemmas, the others must show by themselves that they lose this one.
    rest = [(lemma, lost) for lemma, lost in losses if lemma in lemmas_left]
    least_share = LemmaEndings.THEME_LOSS_SHARE if len(rest) == len(losses) else LemmaEndings.LOSS_SHARE
    if ending and len(lemmas_left) >= fewest and _is_often_lost(ending, rest, least_share):
        yield ending, len(lemmas_left)


def _is_often_lost(ending: str, losses: Sequence[Loss], least_share: float) -> bool:
    return sum(lost >= len(ending) for _, lost in losses) >= len(losses) * least_share
