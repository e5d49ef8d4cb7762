"""The hypotheses that a search starts from: no rules, and a first guess at each stem and at the lemmas' endings."""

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
    """It has only the user's rules. A stem is the user's, or else the lemma, or else what the forms share."""
    given, bases = data.encoder.given, []
    endings = given.endings if given.slots or given.endings else endings
    slots = sorted([*data.fixed_slots, *given.slots], key=lambda slot: SLOT_KINDS.index(slot.kind))
    morphology = Morphology(tuple(slots), given.sound_rules, endings, lemma_prefix=data.lemma_prefix)
    for lexeme, row in zip(data.lexemes, data.rows, strict=True):
        cells = [data.cells[cell] for cell in row]
        stem = "".join(morphology.unprefixed(cell.form) for cell in cells if not cell.features)
        if (fixed := data.prices.fixed_stems.get(lexeme)) and stem.removeprefix(fixed) not in endings:
            stem = fixed
        bases.append(Base.of(data.alphabet, stem or _common_substring([cell.form for cell in cells]), endings=endings))
    return Hypothesis.of(data, morphology, bases)


def _common_substring(forms: Sequence[str]) -> str:
    """The longest one or, if there is none, the shortest form."""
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
    """Walks the trie of the lemmas' endings from `ending`. Yields each one that is lost, with its number of lemmas."""
    size, lemmas_left = len(ending) + 1, {lemma for lemma, _ in losses}
    counts = Counter(lemma[-size:] for lemma in sorted(lemmas_left) if len(lemma) > size + 1)
    commonest = sum(count for _, count in counts.most_common(LemmaEndings.THEME_VOWELS))
    is_theme = bool(ending) and commonest >= LemmaEndings.THEME_COVERAGE * len(lemmas_left)
    least_share = LemmaEndings.THEME_LOSS_SHARE if is_theme else LemmaEndings.LOSS_SHARE
    for longer in (longer for longer, count in counts.items() if count >= fewest and size <= LONGEST_ENDING):
        own = [(lemma, lost) for lemma, lost in losses if lemma.endswith(longer)]
        if sum(lost >= size for _, lost in own) >= len(own) * least_share:
            lemmas_left -= {lemma for lemma, _ in own}
            yield from _endings_from(longer, own, fewest)
    is_lost = [lost >= len(ending) for lemma, lost in losses if lemma in lemmas_left]
    least_share = LemmaEndings.THEME_LOSS_SHARE if len(is_lost) == len(losses) else LemmaEndings.LOSS_SHARE
    if ending and len(lemmas_left) >= fewest and sum(is_lost) >= len(is_lost) * least_share:
        yield ending, len(lemmas_left)
