"""Holes: the values that a program or a hidden input leaves open, each with its cost in bits.

For example, the rule `Rule("add", "E", Integer(0, 7))` has a hole for a whole number, which costs 3 bits. The search
chooses each hole's value so that the total description is shortest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations, product
from numbers import Real as Number
from random import Random
from typing import Any

from attrs import field, frozen

from upsynth._errors import DomainError
from upsynth._language.equality import distinct, indistinguishable
from upsynth._language.programs import as_tuple

Price = float | Callable[[Any], float]
"""A cost in bits: one for all values, or a function of the value."""

MOST_COUNTED_LENGTH, MOST_COUNTED_OPTIONS = 31, 63
"""A longer `Text`, or a `Subset` of more options, has far too many values to list, so its count is infinite."""


class Hole:
    """A set of values with a cost for each."""

    def cost(self, value: Any) -> float:
        """Returns the bits of `value`, which are infinite if the hole cannot take it."""
        raise NotImplementedError

    def least(self) -> float:
        """Returns a lower bound on the cost of any value."""
        return 0.0

    def draw(self, rng: Random) -> Any:
        """Returns a random value."""
        raise DomainError(f"{type(self).__name__} holes cannot be sampled; write upsynth_sample")

    def count(self) -> float:
        """Returns how many values the hole has, or infinity if they cannot be listed."""
        return math.inf

    def values(self) -> Iterable[Any]:
        """Returns every value of the hole."""
        raise DomainError(f"the values of a {type(self).__name__} hole cannot be listed")


def _priced(options: Iterable[Hashable], bits: Price) -> list[tuple[Any, float]]:
    """Returns the options that are allowed, each with its bits."""
    priced = ((option, bits(option) if callable(bits) else bits) for option in options)
    return [(option, cost) for option, cost in priced if cost != math.inf]


@frozen(unsafe_hash=True, cache_hash=True)
class Choice(Hole):
    """One of `options`. `bits` is a number or a function of the option; by default all are equally likely.

    Options that are equal but behave differently, such as 1 and True, are different options.
    """

    options: tuple[Hashable, ...] = field(converter=as_tuple)
    bits: Price | None = None

    def __eq__(self, other: object) -> bool:
        return type(other) is Choice and self.bits == other.bits and indistinguishable(self.options, other.options)

    @cached_property
    def priced(self) -> list[tuple[Any, float]]:
        """Each option that is allowed, once, with its bits."""
        options = distinct(self.options)
        return _priced(options, math.log2(len(options) or 1) if self.bits is None else self.bits)

    @cached_property
    def _costs(self) -> dict[Any, float]:
        return dict(self.priced)

    def cost(self, value: Any) -> float:
        if len(self._costs) == len(self.priced):
            return self._costs.get(value, math.inf)
        return next((cost for option, cost in self.priced if indistinguishable(option, value)), math.inf)

    def least(self) -> float:
        return self._least

    @cached_property
    def _least(self) -> float:
        return min((cost for _, cost in self.priced), default=math.inf)

    def draw(self, rng: Random) -> Any:
        least = self._least
        return rng.choices(self.priced, [2 ** (least - cost) for _, cost in self.priced])[0][0]

    def count(self) -> float:
        return len(self.priced)

    def values(self) -> Iterable[Any]:
        return [option for option, _ in self.priced]


@frozen
class Integer(Hole):
    """A whole number from `low` to `high`, both included. By default all are equally likely."""

    low: int
    high: int
    bits: float | None = None

    def cost(self, value: Any) -> float:
        whole = type(value) is int or (isinstance(value, Number) and value % 1 == 0)
        return self.least() if whole and self.low <= value <= self.high else math.inf

    def least(self) -> float:
        if self.high < self.low:
            return math.inf
        return math.log2(self.count()) if self.bits is None else self.bits

    def draw(self, rng: Random) -> int:
        return rng.randint(self.low, self.high)

    def count(self) -> float:
        return self.high - self.low + 1

    def values(self) -> range:
        return range(self.low, self.high + 1)


@frozen
class Real(Hole):
    """A real number from `low` to `high`, at a constant cost of `bits`."""

    low: float
    high: float
    bits: float = 10.0

    def cost(self, value: Any) -> float:
        return self.bits if self.low <= value <= self.high else math.inf

    def least(self) -> float:
        return self.bits

    def draw(self, rng: Random) -> float:
        return rng.uniform(self.low, self.high)


def _alphabet(symbols: Iterable[Any]) -> str | tuple[str, ...]:
    return "".join(dict.fromkeys(symbols)) if isinstance(symbols, str) else tuple(dict.fromkeys(symbols))


@frozen(cache_hash=True)
class Text(Hole):
    """A string over `alphabet`: a str if the alphabet is one, and otherwise a tuple of its symbols.

    It costs `bits` (by default log2 of the number of lengths) plus `bits_each` for each symbol (by default log2 of the
    alphabet's size).
    """

    alphabet: str | tuple[str, ...] = field(converter=_alphabet)
    longest: int
    shortest: int = 0
    bits: float = field()
    bits_each: float = field()

    @bits.default
    def _uniform_length(self) -> float:
        return math.log2(max(1, self.longest - self.shortest + 1))

    @bits_each.default
    def _uniform_symbol(self) -> float:
        return math.log2(len(self.alphabet) or 1)

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.alphabet)

    @property
    def lengths(self) -> range:
        return range(self.shortest, self.longest + 1)

    def spell(self, symbols: Iterable[str]) -> Sequence[str]:
        """Returns the symbols as a value of this hole's type: a str or a tuple."""
        return "".join(symbols) if isinstance(self.alphabet, str) else tuple(symbols)

    def of_length(self, length: int) -> Iterator[Sequence[str]]:
        """Yields every string of one length."""
        return map(self.spell, product(self.alphabet, repeat=length))

    def unnamed_strings(self, named: Container[Any]) -> Iterator[Sequence[str]]:
        """Yields one string of each length that is not in `named`, shortest first. It can stand for all the others."""
        for length in self.lengths:
            yield from islice((string for string in self.of_length(length) if string not in named), 1)

    def cost(self, value: Any) -> float:
        fits = isinstance(value, type(self.alphabet)) and self.shortest <= len(value) <= self.longest
        return self.bits + self.bits_each * len(value) if fits and self.symbols.issuperset(value) else math.inf

    def least(self) -> float:
        return self.bits + self.bits_each * self.shortest

    def draw(self, rng: Random) -> Sequence[str]:
        return self.spell(rng.choices(self.alphabet, k=rng.choice(self.lengths)))

    def count(self) -> float:
        if self.longest > MOST_COUNTED_LENGTH:
            return math.inf
        return sum(len(self.alphabet) ** length for length in self.lengths)

    def values(self) -> Iterator[Sequence[str]]:
        return (value for length in self.lengths for value in self.of_length(length))


@frozen(cache_hash=True)
class Subset(Hole):
    """Any subset of `options`, at `bits` (a number or a function of the option) for each member.

    The value is a dict from options to whether they are members. It may leave out those that are not, so write
    `subset.get(option, False)` or loop over `subset.items()`.
    """

    options: tuple[Hashable, ...] = field(converter=as_tuple)
    bits: Price = 1.0

    @cached_property
    def costs(self) -> dict[Any, float]:
        """The bits of each option that may be a member."""
        if len(distinct(self.options)) > len(set(self.options)):
            raise DomainError("a Subset has options that are equal but differ, such as 1 and True; give them one type")
        return dict(_priced(self.options, self.bits))

    def cost(self, value: Any) -> float:
        return sum(self.costs.get(option, math.inf) for option, member in value.items() if member)

    def draw(self, rng: Random) -> dict[Any, bool]:
        """An option of b bits is a member at odds of 2 ** -b to 1."""
        return {option: True for option, cost in self.costs.items() if rng.random() * (1 + 2**-cost) < 2**-cost}

    def count(self) -> float:
        return 1 << len(self.costs) if len(self.costs) <= MOST_COUNTED_OPTIONS else math.inf

    def values(self) -> Iterator[dict[Any, bool]]:
        for members in product((False, True), repeat=len(self.costs)):
            yield {option: True for option, member in zip(self.costs, members, strict=True) if member}


@frozen
class Permutation(Hole):
    """A tuple of `length` different numbers below `size`: by default all of them, with all orders equally likely."""

    size: int
    length: int = field(kw_only=True)
    bits: float = field()

    @length.default
    def _all(self) -> int:
        return self.size

    @bits.default
    def _uniform(self) -> float:
        return math.log2(self.count() or 1)

    def cost(self, value: Any) -> float:
        distinct_in_range = set(value) & set(range(self.size))
        return self.bits if len(value) == len(distinct_in_range) == self.length else math.inf

    def least(self) -> float:
        return self.bits if self.count() else math.inf

    def draw(self, rng: Random) -> tuple[int, ...]:
        return tuple(rng.sample(range(self.size), self.length))

    def count(self) -> float:
        return math.perm(self.size, self.length)

    def values(self) -> Iterable[tuple[int, ...]]:
        return permutations(range(self.size), self.length)


@frozen
class Opaque(Hole):
    """Any value, at `bits(value)`. No solver can fill it, so it belongs in concrete-only sketches."""

    bits: Price = 0.0

    def cost(self, value: Any) -> float:
        return self.bits(value) if callable(self.bits) else self.bits
