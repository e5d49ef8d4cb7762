"""Segments what follows each stem into suffixes, by greedy set cover, and orders the suffixes into slots.

Each step takes the substring that some conjunction of features predicts best, such as "ler" in plurals, and *claims* it
in every word that has those features. A *gap* is a stretch of a word that is still unclaimed. The prediction need only
be rough, since this settles the cuts but not yet the rules. Suffixes then get *slots* (position classes) that agree
with their order in the words. Prefixes are found as the suffixes of reversed words.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import log2
from typing import NamedTuple

import numpy as np

from upsynth import Node, Pricing
from upsynth_morph.extended.rules.affixes import Edit, Features
from upsynth_morph.extended.search.state.data import Floats, TrainingData
from upsynth_morph.extended.search.tuning import Construction, Guards


class Unsegmented(NamedTuple):
    """A form to be segmented, and the position at which its stem seems to end."""

    spellings: tuple[str, ...]
    """The form, and what it may have been before vowel harmony. All are equally long."""
    stem_end: int


class Span(NamedTuple):
    """A stretch of a word. `label` is the number of its suffix during the cover, and of its slot afterwards."""

    start: int
    stop: int
    label: int


class FeatureConjunctions:
    """A beam search for the conjunction of features whose cells gain most. One of its tests may be a negation.

    It does a small part of what `GuardSearch` does, on tags instead of cells, and is many times quicker.
    """

    def __init__(self, data: TrainingData, features: Sequence[Features]) -> None:
        numbers = {tag: i for i, tag in enumerate(dict.fromkeys(features))}
        self._tag_of_cell = np.array([numbers[tag] for tag in features])
        counts = Counter(name for tag in features for name in sorted(tag))
        names = sorted(name for name, _ in counts.most_common(Construction.MOST_FEATURES))
        has = np.array([[name in tag for name in names] for tag in numbers], bool)
        self._passes = np.hstack([has, ~has]).astype(np.float32)
        """By tag and test."""
        self._is_negation = np.arange(2 * len(names)) >= len(names)
        self._bits = np.array(
            [data.encoder.bits("test", Node(rule, name)) for rule in ("has", "lacks") for name in names]
        )

    def best(self, gains: Floats) -> tuple[float, list[int]]:
        """Given each form's gain, returns the best conjunction's gains less its bits, and the forms that it admits."""
        by_tag = np.bincount(self._tag_of_cell, gains).astype(np.float32)
        positive, best_net, best_tags = np.maximum(by_tag, 0), 0.0, np.zeros(len(by_tag))
        # For each conjunction in the beam: the tags that it admits, its bits, and the tests that it may not add.
        admitted, spent, barred = np.ones((1, len(by_tag)), np.float32), np.zeros((1, 1)), self._is_negation[None]
        for depth in range(Construction.MOST_TESTS):
            bits = spent + np.where(barred, Pricing.FORBIDDEN, self._bits)
            nets = (admitted * by_tag) @ self._passes - bits
            bounds = (admitted * positive) @ self._passes - bits  # As if later tests removed all the harm for free.
            entry, test = divmod(int(nets.argmax()), len(self._bits))
            if nets[entry, test] > best_net:
                best_net, best_tags = float(nets[entry, test]), admitted[entry] * self._passes[:, test]
            harmed = admitted * (by_tag < 0)
            removes_harm = harmed @ self._passes < harmed.sum(axis=1, keepdims=True)
            is_open = removes_harm & (bounds > best_net + Construction.LEAST_HOPE)
            promise = np.where(is_open, bounds - (bounds - nets) * Guards.LASTING_HARM, -np.inf).ravel()
            chosen = [k for k in np.argsort(-promise)[: Construction.BEAM_WIDTH] if promise[k] > -np.inf]
            if not chosen:
                break
            entries, tests = np.divmod(chosen, len(self._bits))
            admitted, spent = admitted[entries] * self._passes.T[tests], bits[entries, tests][:, None]
            # A negation may not come first, and may not follow another.
            after_negation = self._is_negation[tests][:, None] & self._is_negation
            barred = after_negation | barred[entries] if depth > 0 else after_negation
        return best_net, np.flatnonzero(best_tags[self._tag_of_cell]).tolist()


class SuffixCover:
    """The state of the set cover. Words are known by their numbers, and each has a weight."""

    def __init__(
        self,
        data: TrainingData,
        conjunctions: FeatureConjunctions,
        words: Sequence[Unsegmented],
        weights: Floats,
        overlap: int,
    ) -> None:
        """`overlap` is the number of the stem's last segments that a suffix may claim."""
        self._data, self._conjunctions, self._overlap = data, conjunctions, overlap
        self._words, self._weights = words, weights
        self._claimed: list[list[Span]] = [[] for _ in words]
        self._substrings_of: list[dict[str, float]] = [{} for _ in words]
        """For each word, its unclaimed substrings, each with the number of segments that it would explain."""
        self._words_with: dict[str, dict[int, float]] = defaultdict(dict)
        """The same, by substring."""
        self._substrings = cache(_substrings)

    def segment(self) -> list[list[Span]]:
        """Each word's suffixes from the inside out, labelled by slot. They adjoin, and reach the word's end."""
        for word in range(len(self._words)):
            self._index(word)
        queue, suffixes = sorted((-self._upper_bound(text), text) for text in self._words_with), 0
        while best := self._best_suffix(queue):
            self._claim(*best, suffixes)
            suffixes += 1
        slots = _slot_numbers(self._claimed, suffixes)
        return [_without_gaps(spans, slots, word) for word, spans in zip(self._words, self._claimed, strict=True)]

    def _upper_bound(self, text: str) -> float:
        """What a suffix would save if some free test admitted just the words that have it."""
        encoder, explained = self._data.encoder, sum(self._words_with[text].values())
        return explained * self._data.prices.edit_bits - encoder.segment_bits * len(text) - encoder.least_affix_bits

    def _best_suffix(self, queue: list[tuple[float, str]]) -> tuple[str, list[int]] | None:
        """Lazy greedy choice: gains only fall, so a substring wins if it is still first after it is scored again."""
        words_of: dict[str, list[int]] = {}
        while queue and queue[0][0] < 0 and not self._data.work.is_out_of_time:
            negated_gain, text = queue[0]
            if text in words_of:
                return text, words_of[text]
            if (gain := self._upper_bound(text)) >= -negated_gain - 1e-9:
                gain, words_of[text] = self._best_guard(text)
            heapq.heapreplace(queue, (-gain, text))
        return None

    def _best_guard(self, text: str) -> tuple[float, list[int]]:
        """What a suffix would save under its best conjunction of features, and the words that this admits."""
        data, explained = self._data, self._words_with[text]
        gains = np.full(len(self._words), -Construction.MISS_PENALTY * len(text))
        if len(text) > 1:  # A word may have the suffix with another first segment, or without it.
            gains[list(self._words_with.get(text[1:], ()))] *= Construction.ALLOMORPH_SHARE
        gains[list(explained)] = list(explained.values())
        data.work.spent += 5 + len(self._words) / 300
        gain, words = self._conjunctions.best(gains * self._weights * data.prices.edit_bits)
        return gain - data.encoder.edit_bits(Edit("", text)), words

    def _gaps(self, word: int) -> Iterator[tuple[int, int]]:
        """The stretches of a word that are not yet claimed."""
        start = max(1, self._words[word].stem_end - self._overlap)
        for span in self._claimed[word]:
            if span.start > start:
                yield start, span.start
            start = span.stop
        yield start, len(self._words[word].spellings[0])

    def _occurrences(self, word: int, text: str) -> list[int]:
        """Where a word has a substring unclaimed. It must reach past the stem, or to the end of its gap."""
        spellings, stem_end = self._words[word]
        return [
            at
            for start, stop in self._gaps(word)
            for at in range(start, stop - len(text) + 1)
            if (at + len(text) > stem_end or at + len(text) == stop)
            and any(spelling.startswith(text, at) for spelling in spellings)
        ]

    def _claim(self, text: str, words: Sequence[int], label: int) -> None:
        """Claims a suffix, or else all but its first segment. Of two occurrences, a final suffix takes the last."""
        occurrences = {word: self._occurrences(word, text) for word in words if word in self._words_with[text]}
        are_final = [
            starts[0] + len(text) == len(self._words[word].spellings[0])
            for word, starts in occurrences.items()
            if len(starts) == 1
        ]
        is_final = sum(are_final) >= len(are_final) * Construction.FINAL_SHARE
        for word in words:
            size, starts, stem_end = len(text), occurrences.get(word), self._words[word].stem_end
            if not starts and size > 1:
                size, starts = size - 1, self._occurrences(word, text[1:])
            if starts:
                start = starts[-1] if is_final else next((at for at in starts if at >= stem_end), starts[0])
                self._claimed[word] = sorted([*self._claimed[word], Span(start, start + size, label)])
                self._index(word)

    def _index(self, word: int) -> None:
        """Brings a word's unclaimed substrings up to date."""
        (spellings, stem_end), substrings = self._words[word], dict[str, float]()
        for text in self._substrings_of[word]:
            del self._words_with[text][word]
        for start, stop in self._gaps(word):
            for spelling in spellings:
                substrings |= self._substrings(spelling[start:stop], max(0, stem_end - start))
        for text, explained in substrings.items():
            self._words_with[text][word] = explained
        self._substrings_of[word] = substrings
        self._data.work.spent += 0.5 + len(substrings) / 40


def _substrings(gap: str, in_stem: int) -> dict[str, float]:
    """A gap's substrings, each with the segments that it explains. The first `in_stem` segments need no explaining.

    A substring that does not touch the gap's edges is worth less, since it may be there by chance.
    """
    found: dict[str, float] = {}
    for start, stop in combinations(range(len(gap) + 1), 2):
        if stop - start <= Construction.LONGEST_SUFFIX and (stop > in_stem or stop == len(gap)):
            explained = max(0, stop - max(start, in_stem))
            if start <= in_stem and stop == len(gap):
                discount = 0.0
            elif start <= in_stem or stop == len(gap):
                discount = Construction.ONE_EDGE_DISCOUNT
            else:  # The bits of its position, in segments.
                discount = log2(1 + len(gap)) / Construction.BITS_PER_SEGMENT
            found[gap[start:stop]] = max(found.get(gap[start:stop], 0.0), explained - discount)
    return found


def _slot_numbers(words: Sequence[Sequence[Span]], suffixes: int) -> list[int]:
    """Returns each suffix's slot, which is as far out as the suffixes that follow it allow.

    The order comes from the method of ranked pairs: it accepts "A precedes B" from the commonest down, unless that
    contradicts what it has accepted already.
    """
    uses = Counter(span.label for spans in words for span in spans)
    precedences = Counter((inner.label, outer.label) for spans in words for inner, outer in combinations(spans, 2))
    outside: list[set[int]] = [set() for _ in range(suffixes)]  # For each suffix, all those that follow it.
    for (inner, outer), count in precedences.most_common():
        is_open = inner not in outside[outer] and outer not in outside[inner]
        if is_open and count * Construction.RAREST_ORDER >= min(uses[inner], uses[outer]):
            for suffix in range(suffixes):
                if suffix == inner or inner in outside[suffix]:
                    outside[suffix] |= {outer, *outside[outer]}
    depths = [0] * suffixes
    for suffix in sorted(range(suffixes), key=lambda suffix: len(outside[suffix])):
        depths[suffix] = max((depths[other] + 1 for other in outside[suffix]), default=0)
    return [max(0, Construction.SLOTS_PER_SIDE - 1 - depth) for depth in depths]


def _without_gaps(spans: Sequence[Span], slots: Sequence[int], word: Unsegmented) -> list[Span]:
    """Labels spans by slot. A gap joins the span after it, and a span that is out of order joins the one before."""
    end, joined = len(word.spellings[0]), list[Span]()
    by_slot = [span._replace(label=slots[span.label]) for span in spans]
    if spans and spans[-1].stop < end:  # An unclaimed end goes in the outermost slot.
        by_slot.append(Span(spans[-1].stop, end, Construction.SLOTS_PER_SIDE - 1))
    for start, stop, slot in by_slot:
        if joined and slot <= joined[-1].label:
            joined[-1] = joined[-1]._replace(stop=stop)
        else:
            joined.append(Span(joined[-1].stop if joined else start, stop, slot))
    return joined
