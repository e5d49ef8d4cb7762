"""Collects what is known about a table of word forms before any rule is learned, as a `SegmentInventory`.

That is its segments (letters or speech sounds), which of them are vowels, whether the vowels show harmony, and its
tags. The user may fix stems and affixes, or declare segments in a file of rules, and what the user says takes
precedence.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from attrs import evolve

from upsynth import Dataset, Settings
from upsynth_morph import sounds
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.declared import Declarations
from upsynth_morph.extended.segments.fixed import fixed_affixes, fixed_stems
from upsynth_morph.extended.segments.harmony import harmony_sets
from upsynth_morph.extended.segments.letters import join_digraphs, known_value, unaccented, vowel_letters
from upsynth_morph.lexicon import Form, Lexeme, Lexicon

MOST_FORMS = 30_000
"""Vowels and harmony are learned from a sample of about this many forms."""


def inventory_of(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> SegmentInventory:
    """Returns a table's inventory. Its segments include those of the lemmas, and any that only the user's input has."""
    lexemes: list[Lexeme] = [observation.value for observation in dataset.observations]
    tags = tuple(dict.fromkeys(tag for lexeme in lexemes for tag in lexeme.forms))
    stems = fixed_stems(settings["stems"], dataset, lexicon)
    affixes = fixed_affixes(settings["affixes"], tags, lexicon)
    other_forms = [lexeme.citation for lexeme in lexemes if lexeme.citation]
    other_forms += [stem for _, stem in stems] + [affix for _, _, affix in affixes]
    declared = Declarations(settings["rules"], lexemes, lexicon)
    digraphs = tuple(parts for parts in declared.segments if len(parts) > 1)
    segments = {*lexicon.alphabet, *chain(*other_forms), *map("".join, declared.segments)}

    forms = _sampled_forms(lexemes, digraphs)
    onsets: tuple[Form, ...] = ()
    if lexicon.sounds == "letters":
        vowels = vowel_letters(sorted(segments), forms)
    else:
        vowels = _syllabic(sorted(segments), lexicon.sounds)
        # If the onsets of stressed syllables are regular, a stress mark becomes part of its vowel.
        if onsets := prosody.onsets(forms, vowels):
            forms = [prosody.join_stress(form, vowels) for form in forms]
        segments.update(prosody.variants(vowels, stress_marks=segments if onsets else ()))
        vowels = _syllabic(sorted(segments), lexicon.sounds)  # Now with their other tones and stresses.
    if (declared_vowels := declared.vowels(segments)) is not None:
        vowels = declared_vowels
    harmony = declared.harmony(vowels)
    return SegmentInventory(
        sounds=lexicon.sounds,
        segments=tuple(sorted(segments)),
        vowels=vowels,
        harmony=harmony_sets(vowels, forms) if harmony is None else harmony,
        tags=tags,
        longest=max([lexicon.longest, *map(len, other_forms)]),
        vowels_before=_vowel_shares(vowels, forms),
        onsets=onsets,
        stems=stems,
        affixes=affixes,
        prefix_blocks_harmony=lexicon.sounds == "letters",
        digraphs=digraphs,
        rules=declared.file,
    )


def _sampled_forms(lexemes: Sequence[Lexeme], digraphs: Sequence[Form]) -> list[Form]:
    """Returns the distinct forms and lemmas of evenly spaced lexemes, with each digraph joined into one segment."""
    sample = lexemes[:: 1 + sum(len(lexeme.forms) for lexeme in lexemes) // MOST_FORMS]
    forms = sorted({form for lexeme in sample for form in (*lexeme.forms.values(), lexeme.citation) if form})
    return [join_digraphs(form, digraphs) for form in forms] if digraphs else forms


def with_segments(inventory: SegmentInventory, new: Sequence[str]) -> SegmentInventory:
    """Adds segments that the table lacked. A new letter is a vowel if its plain form is one, or is known as one."""
    if inventory.sounds == "letters":
        vowels = tuple(
            letter for letter in new if unaccented(letter.lower()) in inventory.vowels or known_value(letter)
        )
    else:
        vowels = _syllabic(new, inventory.sounds)
    return evolve(inventory, segments=(*inventory.segments, *new), vowels=(*inventory.vowels, *vowels))


def _syllabic(segments: Sequence[str], kind: str) -> tuple[str, ...]:
    """Returns the segments that PanPhon counts as syllabic. `kind` is their notation, such as "ipa"."""
    return tuple(name for name in segments if sounds.features(prosody.unstressed(name), kind).get("syl") == 1)


def _vowel_shares(vowels: Sequence[str], forms: Sequence[Form]) -> tuple[float, ...]:
    """Returns the share of vowels before a consonant and before a vowel, with add-one smoothing."""
    is_vowel = set(vowels).__contains__
    pairs = Counter(pair for form in forms for pair in pairwise(map(is_vowel, form)))
    return tuple((pairs[True, after] + 1) / (pairs[True, after] + pairs[False, after] + 2) for after in (False, True))
