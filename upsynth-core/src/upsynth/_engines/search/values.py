"""Which values are worth trying in a hole: those near its present one, and those that the data shows."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, groupby, islice, product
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
MOST_CONSTANTS = 128
"""How many numbers or symbols the last tier of an enumerated hole has."""
MOST_SYMBOLS = 300
"""Of one observed string, only so much is cut into pieces."""


class Hints:
    """The numbers and strings in some observed values and their ideal `outputs`, from which constants are taken."""

    def __init__(self, values: Sequence[Any], outputs: Sequence[Any] = ()) -> None:
        self._values, self._outputs = values, outputs
        self._pieces: dict[tuple[Text, bool], list[Any]] = {}

    @cached_property
    def numbers(self) -> list[float]:
        """The commonest first, with those that are spelled in strings."""
        found = (leaf for leaf in leaves(self._values) if isinstance(leaf, int | float) and abs(leaf) < math.inf)
        spelled = (
            int(run) for leaf in leaves(self._values) if type(leaf) is str for run in re.findall(r"\d{1,18}", leaf)
        )
        return [number for number, _ in Counter([*found, *spelled]).most_common(MANY)]

    @cached_property
    def recurring(self) -> list[int]:
        """The whole numbers that a third of the outputs have. They may be the program's constants."""
        found = Counter(
            x for output in self._outputs for x in dict.fromkeys(x for x in leaves(output) if type(x) is int)
        )
        return [number for number, count in found.most_common(16) if count > max(1, len(self._outputs) / 3)]

    @cached_property
    def separators(self) -> list[str]:
        """The commonest characters in the values' text that are neither letters nor digits."""
        texts = (leaf[:MOST_SYMBOLS] for leaf in leaves(self._values) if type(leaf) is str)
        counts = Counter(character for text in texts for character in text if not character.isalnum())
        return [character for character, _ in counts.most_common(4)]

    @cached_property
    def largest_digest(self) -> int:
        return max(map(len, map(digest, self._values)))

    @cached_property
    def strings(self) -> list[list[Any]]:
        """The strings and sequences in each value, also in upper and lower case, since a program may change that."""
        by_value = ([string[:MOST_SYMBOLS] for string in _strings(value)] for value in self._values)
        return [
            list(dict.fromkeys(found + [case(s) for s in found if type(s) is str for case in (str.lower, str.upper)]))
            for found in by_value
        ]

    def pieces(self, hole: Text, every: bool = False) -> list[Any]:
        """Of one value, its words or `every` piece. Of several, the longest pieces that many of them share."""
        if (hole, every) not in self._pieces:
            if len(self._values) > 1:
                found = self._shared(hole)
            elif every:
                found = [s[a:b] for s in self.strings[0] for a in range(len(s)) for b in _ends(hole, s, a)]
            else:
                found = [word for string in self.strings[0] for word in _words(hole, string)]
            spelled = dict.fromkeys(hole.spell(piece) for piece in found)
            self._pieces[hole, every] = [piece for piece in spelled if hole.cost(piece) < math.inf][:MANY]
        return self._pieces[hole, every]

    def _shared(self, hole: Text) -> list[Any]:
        counts = Counter(
            piece
            for strings in self.strings
            for piece in dict.fromkeys(s[a:b] for s in strings for a in range(len(s)) for b in _ends(hole, s, a))
        )
        extended: dict[Any, int] = {}
        for piece, count in counts.items():
            for part in (piece[1:], piece[:-1]):
                extended[part] = max(count, extended.get(part, 0))
        whole = [piece for piece, count in counts.items() if count > extended.get(piece, 0)]
        whole.sort(key=lambda piece: (-counts[piece], -len(piece)))
        # Those that most values share, and a few more. Common letters make up the rest.
        return whole[: sum(2 * counts[piece] > len(self.strings) for piece in whole) + 4]

    def extensions(self, hole: Text, value: Any) -> Iterator[Any]:
        """The value with more of what stands beside it in the data."""
        for string in (string for strings in self.strings[:4] for string in strings):
            if type(string) is type(value):
                for start in (i for i in range(len(string)) if value and string[i : i + len(value)] == value):
                    yield string[max(0, start - 1) : start + len(value)]
                    yield string[start : start + len(value) + 1]


def _strings(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | list | dict):
        items = tuple(value.values() if isinstance(value, dict) else value)
        if items and all(isinstance(item, str | int) for item in items):
            yield items
        for item in items:
            yield from _strings(item)


def _ends(hole: Text, string: Any, start: int) -> Iterator[int]:
    for end in range(start, min(len(string), start + hole.longest)):
        if string[end] not in hole.symbols:
            return
        yield end + 1


def _words(hole: Text, string: Any) -> Iterator[Any]:
    for inside, group in groupby(string, hole.symbols.__contains__):
        if inside:
            run = tuple(group)
            yield from (run[: hole.longest], run[-hole.longest :])
    if isinstance(string, str):
        for word in re.findall(r"[A-Z]?[a-z]+|[^\W\d_]+|\d+", string):
            yield from (word, word.lower())


def draw(hole: Hole, hints: Hints, rng: Random) -> Any:
    """A random value for the hole, which favours small numbers and what the data shows."""
    if isinstance(hole, Text) and (pieces := hints.pieces(hole)) and rng.random() < 0.9:
        return pieces[int(len(pieces) * rng.random() ** 1.5)]
    if isinstance(hole, Real):
        size = abs(rng.choice(hints.numbers or [1.0])) or 1.0
        value = rng.choice([1.0, size, 1 / size, 10 ** rng.uniform(-2, 1), rng.uniform(0, 4)]) * rng.choice([1, 1, -1])
        if hole.low <= value <= hole.high and (rng.random() < 0.8 or hole.high - hole.low > 1e6):
            return float(value)
    if isinstance(hole, Integer) and hole.count() > FEW and rng.random() < 0.7:
        value = round(rng.choice(hints.numbers or [0])) if rng.random() < 0.6 else rng.randint(-3, 10)
        if hole.low <= value <= hole.high:
            return value
    if isinstance(hole, Integer) and rng.random() < 0.4:  # Small numbers are the commonest in programs.
        value = min(hole.high, max(hole.low, 0)) + rng.choice((-1, 0, 1, 1, 2, 2, 3))
        if hole.low <= value <= hole.high:
            return value
    return hole.draw(rng)


def placeholder(hole: Real) -> float:
    return min(hole.high, max(hole.low, PLACEHOLDER))


def ranked_constants(hole: Hole, hints: Hints) -> list[tuple[Any, int]]:
    """The values that enumeration tries in a hole, each with its cost there.

    A large hole's values come in tiers: the likeliest cost 3, and the least likely 10, whatever their bits.
    """
    if hole.count() <= FEW / 2:
        return [(value, round(hole.cost(value))) for value in hole.values() if hole.cost(value) < math.inf]
    if isinstance(hole, Real):  # It is fitted later, so one value stands for all.
        return [(placeholder(hole), round(hole.bits))]
    if isinstance(hole, Text):
        pieces = hints.pieces(hole)
        symbols = [hole.spell(symbols) for symbols in [(), *((symbol,) for symbol in hole.alphabet[:MOST_CONSTANTS])]]
        tiers: list[tuple[Iterable[Any], int]] = [([*hints.separators, *pieces[:4]], 3), (pieces[:16], 6), (symbols, 8)]
    elif isinstance(hole, Integer) or (isinstance(hole, Choice) and all(type(x) is int for x in hole.options)):
        others = (
            hole.values()
            if hole.count() <= MOST_CONSTANTS
            else [round(number) for number in hints.numbers[:MOST_CONSTANTS]]
        )
        tiers = [(range(4), 3), ([*range(-1, 11), *hints.recurring], 4), (others, 10)]
    elif isinstance(hole, Choice):
        return [(value, round(bits)) for value, bits in sorted(hole.priced, key=lambda pair: pair[1])[:MANY]]
    else:
        rng = Random(0)
        listed = hole.values() if hole.count() <= MANY else [hole.draw(rng) for _ in range(FEW)]
        return [(value, round(hole.cost(value))) for value in listed]
    costs = {value: cost for values, cost in reversed(tiers) for value in values if hole.cost(value) < math.inf}
    return [(value, min(cost, round(hole.cost(value)) + 3)) for value, cost in costs.items()]


def nearby_values(
    hole: Hole, value: Any, hints: Hints, rng: Random, thorough: bool = False, errors: Sequence[Any] = ()
) -> list[Any]:
    """Other values for the hole. `errors` are amounts by which the output misses the observation."""
    if hole.count() <= (MANY if thorough and isinstance(hole, Integer | Choice) else FEW):
        return [other for other in hole.values() if other != value or not indistinguishable(other, value)]
    found: list[Any]
    if isinstance(hole, Integer):
        steps = [1 << i for i in range(int(hole.count()).bit_length())] + [round(error) for error in errors]
        seen = [round(number) for number in hints.numbers if hole.low <= number <= hole.high]
        found = [value + sign * step for step in steps for sign in (1, -1)] + seen[: MANY if thorough else FEW // 2]
    elif isinstance(hole, Real):
        steps = [(abs(value) or 1.0) * 4.0**-i for i in range(6 if thorough else 2)] + list(errors)
        found = [value + sign * step for step in steps for sign in (1, -1)]
        found += [round(value, digits) for digits in range(7)] + [draw(hole, hints, rng) for _ in range(4)]
    elif isinstance(hole, Text):
        found = [*hints.pieces(hole, thorough)[: MANY if thorough else FEW], *hints.extensions(hole, value)]
        cuts = range(1, len(value) + 1) if thorough else {1, rng.randint(1, len(value) or 1)}
        found += [piece for cut in cuts for piece in (value[cut:], value[:-cut])]
        found += _edits(hole, value, None if thorough else rng)
    elif isinstance(hole, Subset):
        members, options = [option for option, there in value.items() if there], list(hole.costs)
        flips = [(option,) for option in (*members, *rng.sample(options, min(len(options), MANY if thorough else FEW)))]
        swaps = islice(product(members, options), MANY if thorough else 0)
        return [_toggled(members, change) for change in dict.fromkeys([*flips, *swaps])]
    elif isinstance(hole, Permutation):
        found = _reorderings(hole, value)
        found = rng.sample(found, min(len(found), MANY if thorough else FEW))
    else:
        return [hole.draw(rng) for _ in range(FEW)]
    return [other for other in dict.fromkeys(found) if other != value and hole.cost(other) < math.inf]


def _toggled(members: Sequence[Any], change: tuple[Any, ...]) -> dict[Any, bool]:
    return {option: True for option in (*members, *change) if (option in members) != (option in change)}


def _edits(hole: Text, value: Any, rng: Random | None) -> list[Any]:
    """Every way to insert, delete or replace one symbol; or with `rng`, one of them."""
    options: list[Sequence[Any]] = [range(len(value) + 1), [(), *zip(hole.alphabet)], (0, 1)]
    edits = [tuple(map(rng.choice, options))] if rng else product(*options)
    return [value[:place] + hole.spell(new) + value[place + gone :] for place, new, gone in edits]


def _reorderings(hole: Permutation, value: tuple[int, ...]) -> list[tuple[int, ...]]:
    whole = (*value, *(item for item in range(hole.size) if item not in value))
    found = []
    for i, j in combinations(range(hole.size), 2):
        before, a, between, b, after = whole[:i], whole[i], whole[i + 1 : j], whole[j], whole[j + 1 :]
        middles = [(b, *between, a), (*between, b, a), (b, a, *between), (b, *between[::-1], a)]
        found += [(*before, *middle, *after)[: hole.length] for middle in middles[: 4 if hole.size <= FEW else 1]]
    return found
