"""Analysis by synthesis: finds the tags and stems from which the learned rules give a word form.

For "kollar" it may find the tag PL and the stem "kol". To try every tag would be slow, so tags are indexed by the
outermost segments of their affixes. For each tag that fits the form's two ends, a stem search proposes stems, and the
rules are run on each to confirm it. A `Base` is a stem with its inflection class, and a `Paradigm` derives its forms.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.prediction.shapes import ClassModel, SpellingModel
from upsynth_morph.extended.rules.affixes import strip_boundaries
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.segments.alphabet import PREFIX, SUFFIX
from upsynth_morph.lexicon import Form, Lexeme

STEM_MARGIN = 10.0
"""A stem that costs this many bits more than a tag's best one is not considered."""
EDGE_SEGMENTS = 2
"""A tag is tried on a form if, for some stem, this many outermost segments of its affixes match the form's."""
STEMS_TRIED = 40
"""A tag's affixes are read from this many of the lexemes that have the tag, and as many others."""


class Analyser:
    def __init__(self, tags: Sequence[str], learned: Sequence[tuple[Lexeme, Paradigm]]) -> None:
        """`learned` has each word of the training table, with the paradigm of its stem."""
        paradigms = [paradigm for _, paradigm in learned]
        alphabet, bases = paradigms[0].alphabet, [paradigm.base for paradigm in paradigms]
        self._spelling = SpellingModel(alphabet, bases)
        self._classes = ClassModel(alphabet, paradigms[0].morphology, bases)
        self._tags, self._tags_by_edges = tags, defaultdict[tuple[Form, Form], set[str]](set)
        with_tag = defaultdict[str, list[Paradigm]](list)
        for lexeme, paradigm in learned:
            for tag in lexeme.forms:
                with_tag[tag].append(paradigm)
        for tag in tags:
            for paradigm in (*_sample(with_tag[tag]), *_sample(paradigms)):
                output = paradigm.derive(tag).output
                prefixes, suffixes = output.rpartition(PREFIX)[0], output.partition(SUFFIX)[2]
                start, end = strip_boundaries(prefixes)[:EDGE_SEGMENTS], strip_boundaries(suffixes)[-EDGE_SEGMENTS:]
                self._tags_by_edges[alphabet.decode(start), alphabet.decode(end)].add(tag)

    def readings(self, form: Form, stem_search: StemSearch) -> Iterator[tuple[str, Paradigm, float]]:
        """Yields each tag and stem from which the rules give the form, with the bits of that stem as a new word."""
        alphabet = stem_search.alphabet
        word = alphabet.read(form)
        for tag in self._possible_tags(alphabet.decode(word)):
            stems = stem_search.of_lexeme(Lexeme("", {tag: form}), STEM_MARGIN)
            for base in dict.fromkeys(stem.in_class(names) for stem in stems for names in self._classes.classes):
                if (paradigm := Paradigm(stem_search.morphology, base, alphabet)).surface(tag) == word:
                    yield tag, paradigm, self._spelling.bits(base) + self._classes.bits(base, base.lexical_class)

    def _possible_tags(self, form: Form) -> list[str]:
        sizes = range(EDGE_SEGMENTS + 1)
        edges = ((form[:start], form[len(form) - end :]) for start in sizes for end in sizes)
        possible = set[str]().union(*(self._tags_by_edges.get(pair, ()) for pair in edges))
        return [tag for tag in self._tags if tag in possible]


def _sample(paradigms: Sequence[Paradigm]) -> Sequence[Paradigm]:
    return paradigms[:: 1 + len(paradigms) // STEMS_TRIED]
