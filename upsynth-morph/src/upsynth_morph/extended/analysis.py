"""Analyses a form by synthesis: for each tag that could end or start so, it finds the stems that give the form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.prediction.shapes import ClassModel, SpellingModel
from upsynth_morph.extended.rules.affixes import Base, strip_boundaries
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
        (morphology, _, alphabet), bases = learned[0][1], [paradigm.base for _, paradigm in learned]
        self._spelling, self._classes = SpellingModel(alphabet, bases), ClassModel(alphabet, morphology, bases)
        self._tags, self._tags_by_edges = tags, defaultdict[tuple[Form, Form], set[str]](set)
        with_tag = defaultdict[str, list[Paradigm]](list)
        for lexeme, paradigm in learned:
            for tag in lexeme.forms:
                with_tag[tag].append(paradigm)
        others = _spread([paradigm for _, paradigm in learned])
        for tag in tags:
            for paradigm in (*_spread(with_tag[tag]), *others):
                output = paradigm.derive(tag).output
                prefixes, suffixes = output.rpartition(PREFIX)[0], output.partition(SUFFIX)[2]
                start, end = strip_boundaries(prefixes)[:EDGE_SEGMENTS], strip_boundaries(suffixes)[-EDGE_SEGMENTS:]
                self._tags_by_edges[alphabet.decode(start), alphabet.decode(end)].add(tag)

    def readings(self, form: Form, stem_search: StemSearch) -> Iterator[tuple[str, Paradigm, float]]:
        """Yields each tag and stem from which the rules give the form, with the bits of that stem as a new word."""
        alphabet = stem_search.alphabet
        segments, sizes = alphabet.decode(word := alphabet.read(form)), range(EDGE_SEGMENTS + 1)
        edges = ((segments[:start], segments[len(segments) - end :]) for start in sizes for end in sizes)
        possible = set[str]().union(*(self._tags_by_edges.get(pair, ()) for pair in edges))
        for tag in filter(possible.__contains__, self._tags):
            for base in self._in_every_class(list(stem_search.of_lexeme(Lexeme("", {tag: form}), STEM_MARGIN))):
                if (paradigm := Paradigm(stem_search.morphology, base, alphabet)).surface(tag) == word:
                    yield tag, paradigm, self._spelling.bits(base) + self._classes.bits(base, base.lexical_class)

    def _in_every_class(self, bases: Sequence[Base]) -> dict[Base, None]:
        return {base.in_class(names): None for base in bases for names in self._classes.classes}


def _spread(paradigms: Sequence[Paradigm]) -> Sequence[Paradigm]:
    return paradigms[:: 1 + len(paradigms) // STEMS_TRIED]
