"""Chooses the values that are worth trying in a hole, which is a constant of a program or a part of a hidden input.

A hole such as `Integer(0, 10**6)` or `Text(ascii_letters, 20)` has too many values to try them all. `draw` gives a
random one, `nearby_values` gives the neighbours of one for local search, and `ranked_constants` gives those that
enumeration uses. All three favour small numbers, and the numbers and substrings in the data, which `Hints` collects.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, groupby, islice, product
from random import Random
from typing import Any

from upsynth._engines.behaviour import digest
from upsynth._engines.search.closeness import leaves
from upsynth._language.equality import indistinguishable
from upsynth._language.holes import Choice, Hole, Integer, Permutation, Real, Subset, Text

FEW = 32
"""A hole with no more values than this is tried with them all."""
MANY = 4096
"""In a thorough search, so is a hole with no more values than this."""
PLACEHOLDER = 1.37
"""The value of a real hole in an enumerated program. Any that cancels with nothing would do."""
WIDE_RANGE = 1e6
"""A uniform draw from a wider range of real numbers is almost never useful."""
MOST_CONSTANTS = 128
"""How many numbers or symbols the last tier of an enumerated hole has."""
MOST_SYMBOLS = 300
"""Only this many symbols of an observed string are cut into pieces."""
MOST_RECURRING, MOST_SEPARATORS, RARE_PIECES = 16, 4, 4
"""How many recurring numbers, separators, and pieces that only a minority of the values share, are kept as hints."""
EXTENDING_VALUES = 4
"""How many observed values are searched for the neighbours of a piece of text."""
LIKELY_COST, PLAUSIBLE_COST, PIECE_COST, SYMBOL_COST, UNLIKELY_COST = 3, 4, 6, 8, 10
"""The tiers in which enumeration tries a large hole's values. A cost is on the scale of bits."""


class Hints:
    """The numbers and strings in some observed `values`. `outputs` are the outputs that would fit them perfectly."""

    def __init__(self, values: Sequence[Any], outputs: Sequence[Any] = ()) -> None:
        self._values, self._outputs = values, outputs
        self._pieces: dict[tuple[Text, bool], list[Any]] = {}

    @cached_property
    def numbers(self) -> list[float]:
        """The numbers in the values, including those spelled in strings, with the commonest first."""
        found = (leaf for leaf in leaves(self._values) if isinstance(leaf, int | float) and abs(leaf) < math.inf)
        spelled = (
            int(run) for leaf in leaves(self._values) if type(leaf) is str for run in re.findall(r"\d{1,18}", leaf)
        )
        return [number for number, _ in Counter([*found, *spelled]).most_common(MANY)]

    @cached_property
    def recurring(self) -> list[int]:
        """The whole numbers that over a third of the outputs have. They may be the program's constants."""
        counts = Counter[int]()
        for output in self._outputs:
            counts.update(dict.fromkeys((leaf for leaf in leaves(output) if type(leaf) is int), 1))
        least = max(1, len(self._outputs) / 3)
        return [number for number, count in counts.most_common(MOST_RECURRING) if count > least]

    @cached_property
    def separators(self) -> list[str]:
        """The commonest characters in the values' text that are neither letters nor digits."""
        texts = (leaf[:MOST_SYMBOLS] for leaf in leaves(self._values) if type(leaf) is str)
        counts = Counter(character for text in texts for character in text if not character.isalnum())
        return [character for character, _ in counts.most_common(MOST_SEPARATORS)]

    @cached_property
    def largest_digest(self) -> int:
        """The size in bytes of the largest value."""
        return max(map(len, map(digest, self._values)))

    @cached_property
    def strings(self) -> list[list[Any]]:
        """The strings and sequences in each value, also in upper and lower case, since a program may change that."""
        by_value = []
        for value in self._values:
            found = [string[:MOST_SYMBOLS] for string in _strings(value)]
            recased = [case(string) for string in found if type(string) is str for case in (str.lower, str.upper)]
            by_value.append(list(dict.fromkeys(found + recased)))
        return by_value

    def pieces(self, hole: Text, every: bool = False) -> list[Any]:
        """Returns substrings of the data that the hole can hold.

        With several values, they are the longest pieces that many share. With one, they are its words, or `every`
        substring.
        """
        if (hole, every) not in self._pieces:
            if len(self._values) > 1:
                found = self._shared(hole)
            elif every:
                found = list(_substrings(hole, self.strings[0]))
            else:
                found = [word for string in self.strings[0] for word in _words(hole, string)]
            spelled = dict.fromkeys(hole.spell(piece) for piece in found)
            self._pieces[hole, every] = [piece for piece in spelled if hole.cost(piece) < math.inf][:MANY]
        return self._pieces[hole, every]

    def _shared(self, hole: Text) -> list[Any]:
        """Returns the pieces that most values have, and a few more, but none that is always inside another."""
        counts = Counter(piece for strings in self.strings for piece in dict.fromkeys(_substrings(hole, strings)))
        count_inside_longer: dict[Any, int] = {}
        for piece, count in counts.items():
            for part in (piece[1:], piece[:-1]):
                count_inside_longer[part] = max(count, count_inside_longer.get(part, 0))
        maximal = [piece for piece, count in counts.items() if count > count_inside_longer.get(piece, 0)]
        maximal.sort(key=lambda piece: (-counts[piece], -len(piece)))
        in_most_values = [piece for piece in maximal if counts[piece] > len(self.strings) / 2]
        return maximal[: len(in_most_values) + RARE_PIECES]

    def extensions(self, text: Any) -> Iterator[Any]:
        """Yields the text with one more symbol before or after it, wherever it occurs in the first few values."""
        for string in chain.from_iterable(self.strings[:EXTENDING_VALUES]):
            if text and type(string) is type(text):
                for start in range(len(string)):
                    if string[start : start + len(text)] == text:
                        yield string[max(0, start - 1) : start + len(text)]
                        yield string[start : start + len(text) + 1]


def _strings(value: Any) -> Iterator[Any]:
    """Yields each string in a nested value, and each flat sequence of strings and whole numbers."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | list | dict):
        items = tuple(value.values() if isinstance(value, dict) else value)
        if items and all(isinstance(item, str | int) for item in items):
            yield items
        for item in items:
            yield from _strings(item)


def _substrings(hole: Text, strings: Sequence[Any]) -> Iterator[Any]:
    """Yields every substring that is within the hole's alphabet and length."""
    for string in strings:
        for start in range(len(string)):
            for last in range(start, min(len(string), start + hole.longest)):
                if string[last] not in hole.symbols:
                    break
                yield string[start : last + 1]


def _words(hole: Text, string: Any) -> Iterator[Any]:
    """Yields both ends of each stretch that is in the hole's alphabet, and then each word and number."""
    for inside, group in groupby(string, hole.symbols.__contains__):
        if inside:
            run = tuple(group)
            yield from (run[: hole.longest], run[-hole.longest :])
    if isinstance(string, str):
        for word in re.findall(r"[A-Z]?[a-z]+|[^\W\d_]+|\d+", string):
            yield from (word, word.lower())


def draw(hole: Hole, hints: Hints, rng: Random) -> Any:
    """Returns a random value for the hole: usually a small number or something from the data, and otherwise any."""
    if isinstance(hole, Text) and (pieces := hints.pieces(hole)) and rng.random() < 0.9:
        return pieces[int(len(pieces) * rng.random() ** 1.5)]  # The power favours the first pieces.
    if isinstance(hole, Real):
        size = abs(rng.choice(hints.numbers or [1.0])) or 1.0
        magnitude = rng.choice([1.0, size, 1 / size, 10 ** rng.uniform(-2, 1), rng.uniform(0, 4)])
        value = magnitude * rng.choice([1, 1, -1])
        is_wide = hole.high - hole.low > WIDE_RANGE
        if hole.low <= value <= hole.high and (rng.random() < 0.8 or is_wide):
            return float(value)
    if isinstance(hole, Integer) and hole.count() > FEW and rng.random() < 0.7:
        value = round(rng.choice(hints.numbers or [0])) if rng.random() < 0.6 else rng.randint(-3, 10)
        if hole.low <= value <= hole.high:
            return value
    if isinstance(hole, Integer) and rng.random() < 0.4:
        nearest_to_zero = min(hole.high, max(hole.low, 0))
        value = nearest_to_zero + rng.choice((-1, 0, 1, 1, 2, 2, 3))
        if hole.low <= value <= hole.high:
            return value
    return hole.draw(rng)


def placeholder(hole: Real) -> float:
    return min(hole.high, max(hole.low, PLACEHOLDER))


def ranked_constants(hole: Hole, hints: Hints) -> list[tuple[Any, int]]:
    """Returns the values that enumeration tries in a hole, each with a whole-number cost that sets its turn.

    A small hole's values cost their bits. A large hole of numbers or text has only some of its values tried, in tiers.
    """
    if hole.count() <= FEW / 2:
        return [(value, round(hole.cost(value))) for value in hole.values() if hole.cost(value) < math.inf]
    if isinstance(hole, Real):  # It is fitted later, so one value stands for all.
        return [(placeholder(hole), round(hole.bits))]
    if isinstance(hole, Text):
        pieces = hints.pieces(hole)
        symbols = [hole.spell(symbols) for symbols in [(), *((symbol,) for symbol in hole.alphabet[:MOST_CONSTANTS])]]
        tiers: list[tuple[Iterable[Any], int]] = [
            ([*hints.separators, *pieces[:4]], LIKELY_COST),
            (pieces[:16], PIECE_COST),
            (symbols, SYMBOL_COST),
        ]
    elif isinstance(hole, Integer) or (isinstance(hole, Choice) and all(type(x) is int for x in hole.options)):
        others = (
            hole.values()
            if hole.count() <= MOST_CONSTANTS
            else [round(number) for number in hints.numbers[:MOST_CONSTANTS]]
        )
        tiers = [(range(4), LIKELY_COST), ([*range(-1, 11), *hints.recurring], PLAUSIBLE_COST), (others, UNLIKELY_COST)]
    elif isinstance(hole, Choice):
        return [(value, round(bits)) for value, bits in sorted(hole.priced, key=lambda pair: pair[1])[:MANY]]
    else:
        rng = Random(0)
        listed = hole.values() if hole.count() <= MANY else [hole.draw(rng) for _ in range(FEW)]
        return [(value, round(hole.cost(value))) for value in listed]
    # A value that is in several tiers gets the first. One that has few bits comes early whatever its tier.
    costs = {value: cost for values, cost in reversed(tiers) for value in values if hole.cost(value) < math.inf}
    return [(value, min(cost, round(hole.cost(value)) + LIKELY_COST)) for value, cost in costs.items()]


def nearby_values(
    hole: Hole, value: Any, hints: Hints, rng: Random, thorough: bool = False, errors: Sequence[Any] = ()
) -> list[Any]:
    """Returns other values for the hole: all of them if they are few, and otherwise some that are near `value`.

    `errors` are amounts by which the program's output misses the observation. They are tried as steps for a number.
    """
    if hole.count() <= (MANY if thorough and isinstance(hole, Integer | Choice) else FEW):
        return [other for other in hole.values() if other != value or not indistinguishable(other, value)]
    most = MANY if thorough else FEW
    found: list[Any]
    if isinstance(hole, Integer):
        powers_of_two = [2**power for power in range(int(hole.count()).bit_length())]
        observed = [round(number) for number in hints.numbers if hole.low <= number <= hole.high]
        found = _stepped(value, [*powers_of_two, *map(round, errors)]) + observed[: MANY if thorough else FEW // 2]
    elif isinstance(hole, Real):
        fractions = [(abs(value) or 1.0) / 4.0**power for power in range(6 if thorough else 2)]
        found = _stepped(value, [*fractions, *errors])
        found += [round(value, digits) for digits in range(7)] + [draw(hole, hints, rng) for _ in range(4)]
    elif isinstance(hole, Text):
        found = [*hints.pieces(hole, thorough)[:most], *hints.extensions(value)]
        cuts = range(1, len(value) + 1) if thorough else {1, rng.randint(1, len(value) or 1)}
        found += [piece for cut in cuts for piece in (value[cut:], value[:-cut])]
        found += _edits(hole, value, None if thorough else rng)
    elif isinstance(hole, Permutation):
        found = _reorderings(hole, value)
        found = rng.sample(found, min(len(found), most))
    elif isinstance(hole, Subset):
        return _nearby_subsets(hole, value, rng, thorough)
    else:
        return [hole.draw(rng) for _ in range(FEW)]
    return [other for other in dict.fromkeys(found) if other != value and hole.cost(other) < math.inf]


def _stepped(number: Any, steps: Sequence[Any]) -> list[Any]:
    return [number + sign * step for step in steps for sign in (1, -1)]


def _nearby_subsets(hole: Subset, subset: dict[Any, bool], rng: Random, thorough: bool) -> list[dict[Any, bool]]:
    """Returns the subset with one option added or removed and, if `thorough`, with one exchanged for another."""
    members, options = [option for option, is_member in subset.items() if is_member], list(hole.costs)
    drawn = rng.sample(options, min(len(options), MANY if thorough else FEW))
    changes: list[tuple[Any, ...]] = [(option,) for option in (*members, *drawn)]
    if thorough:
        changes += islice(product(members, options), MANY)
    return [
        {option: True for option in (*members, *toggled) if (option in members) != (option in toggled)}
        for toggled in dict.fromkeys(changes)
    ]


def _edits(hole: Text, text: Any, rng: Random | None) -> list[Any]:
    """Returns every way to insert, delete or replace one symbol; or with `rng`, one of them at random."""
    places, insertions, deletions = range(len(text) + 1), [(), *zip(hole.alphabet)], (0, 1)
    edits: Iterable[Any] = product(places, insertions, deletions)
    if rng:
        edits = [(rng.choice(places), rng.choice(insertions), rng.choice(deletions))]
    return [text[:place] + hole.spell(inserted) + text[place + deleted :] for place, inserted, deleted in edits]


def _reorderings(hole: Permutation, value: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Returns each swap of two items. In a small permutation, it also moves each item and reverses each stretch."""
    whole = (*value, *(item for item in range(hole.size) if item not in value))
    found = []
    for start, end in combinations(range(hole.size), 2):
        first, between, last = whole[start], whole[start + 1 : end], whole[end]
        middles = [(last, *between, first)]
        if hole.size <= FEW:
            middles += [(*between, last, first), (last, first, *between), (last, *between[::-1], first)]
        found += [(*whole[:start], *middle, *whole[end + 1 :])[: hole.length] for middle in middles]
    return found
