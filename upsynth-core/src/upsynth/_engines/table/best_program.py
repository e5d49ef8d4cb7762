"""Finds, exactly and in milliseconds, the program whose facts are worth the most at given prices, less its own length.

Facts that share no variable are independent, so the program falls into components. In each, a skeleton decides most
facts outright. The rest compare a constant with a string that the skeleton selects from the program's string holes, so
each hole can then take its best value on its own.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.candidates import Flags, Floats, Indexes
from upsynth._engines.table.skeletons import Length, Skeletons, distinct_rows
from upsynth._symbolic.terms import Assignment, Atom, Term, Truth, Variable, Word, children, walk

MOST_COMPONENTS = 1000


@frozen(eq=False)
class Response:
    """A program: its variables, its length, and which facts it makes true."""

    answer: Assignment
    bits: float
    holds: Flags


class BestProgram:
    def __init__(self, facts: Sequence[Truth], program: Unknown) -> None:
        self._count, self._length = len(facts), Length(program)
        by_subject: dict[Atom, list[int]] = {}
        for i, fact in enumerate(facts):
            by_subject.setdefault(fact.args[0] if fact.op == "equals" else fact, []).append(i)
        groups = _independent(list(by_subject))
        if len(groups) > MOST_COMPONENTS:
            raise UnsupportedError
        self._components = [_Component({s: by_subject[s] for s in group}, facts, self._length) for group in groups]

    def at(self, prices: Floats) -> Response:
        """The program with the least length minus the prices of its facts. No price is negative."""
        answer = dict(self._length.cheapest)
        holds = np.zeros(self._count, dtype=bool)
        bits = self._length.least + sum(component.at(prices, answer, holds) for component in self._components)
        return Response(answer, bits, holds)


def _independent(subjects: list[Atom]) -> list[list[Atom]]:
    """Groups the terms so that no variable is in two groups."""
    leaders: dict[Variable, Variable] = {}

    def leader(variable: Variable) -> Variable:
        while (above := leaders.setdefault(variable, variable)) is not variable:
            leaders[variable] = leaders[above]
            variable = above
        return variable

    some: dict[Term, Variable] = {}
    for term in walk(subjects):
        parts = [part for part in children(term) if isinstance(part, Variable | Term)]
        if not parts:
            raise UnsupportedError
        first, *others = [part if isinstance(part, Variable) else some[part] for part in parts]
        some[term] = first
        leaders.update({leader(other): leader(first) for other in others})
    groups: dict[Variable, list[Atom]] = {}
    for subject in subjects:
        groups.setdefault(leader(some[subject]), []).append(subject)
    return list(groups.values())


class _Component:
    def __init__(self, subjects: dict[Atom, list[int]], facts: Sequence[Truth], length: Length) -> None:
        plain = [subject for subject in subjects if isinstance(subject, Truth)]
        words = [subject for subject in subjects if isinstance(subject, Word)]
        self._skeletons = skeletons = Skeletons(plain, words, length)
        self._plain = np.array([subjects[subject][0] for subject in plain], dtype=np.intp)
        self._truths = skeletons.truths.astype(float)
        # The comparisons of strings: each one's place among the facts, its word and its constant.
        self._asked = np.array([i for word in words for i in subjects[word]], dtype=np.intp)
        self._words = np.repeat(np.arange(len(words)), [len(subjects[word]) for word in words])
        strings: dict[Any, int] = {}
        self._wanted = np.array([strings.setdefault(facts[i].args[1], len(strings)) for i in self._asked], np.intp)
        self._strings = list(strings)
        self._stocks: dict[Any, _Stock] = {}
        self._fillers = []
        for slot, i in skeletons.slots.items():
            kind = (slot.values, length.costs.get(slot, 0.0)) if isinstance(slot, Variable) else (slot, None)
            if kind not in self._stocks:
                self._stocks[kind] = _Stock(kind[0], kind[1], strings, len(words))
            self._fillers.append(_Filler(slot, skeletons.routes == i, self._stocks[kind]))

    def at(self, prices: Floats, answer: Assignment, holds: Flags) -> float:
        """Fills in this component's part of `answer` and `holds`, and returns its bits."""
        skeletons = self._skeletons
        net = skeletons.bits - self._truths @ prices[self._plain]
        priced = np.flatnonzero(prices[self._asked])
        offers = self._words[priced], self._wanted[priced], prices[self._asked[priced]]
        shortlists = {stock: stock.shortlist(*offers) for stock in self._stocks.values()}
        bids = [filler.bids(*shortlists[filler.stock]) for filler in self._fillers]
        for filler, (gains, _) in zip(self._fillers, bids, strict=True):
            net = net - gains[filler.group_of]
        best = int(np.argmin(net))
        answer.update(skeletons.answer(best))
        holds[self._plain] = skeletons.truths[best]
        bits, values = float(skeletons.bits[best]), []
        for filler, (_, picks) in zip(self._fillers, bids, strict=True):
            values.append(int(picks[filler.group_of[best]]))
            if values[-1] >= 0 and isinstance(filler.slot, Variable):
                answer[filler.slot] = self._strings[values[-1]]
                bits += float(filler.stock.costs[values[-1]])
        if values:
            holds[self._asked] = np.array(values)[skeletons.routes[best]][self._words] == self._wanted
        return bits


class _Stock:
    """What each string costs in the slots of one kind: a `Text` at `each` bits a symbol, or a constant."""

    def __init__(self, hole: Any, each: float | None, strings: dict[Any, int], words: int) -> None:
        self._words = words
        if each is None:
            self.costs = np.array([0.0 if string == hole else math.inf for string in strings])
            self.default = strings.get(hole, -1)
        else:
            excess = [math.inf if hole.cost(s) == math.inf else each * (len(s) - hole.shortest) for s in strings]
            self.costs = np.array(excess, dtype=float)
            self.default = strings.get(next(hole.of_length(hole.shortest)), -1)

    def shortlist(self, words: Indexes, strings: Indexes, prices: Floats) -> tuple[Indexes, Floats]:
        """The strings that may be worth buying, and what each word pays for each of them."""
        # A string is never needed if, even when paid by all its words, it earns less than each of them can alone.
        costs, alone = self.costs[strings], np.zeros(self._words)
        np.maximum.at(alone, words, prices - costs)
        wanted = np.zeros(len(self.costs), dtype=bool)
        wanted[strings[np.bincount(strings, prices)[strings] - costs >= alone[words]]] = True
        shortlist, listed = np.flatnonzero(wanted), np.flatnonzero(wanted[strings])
        payments = np.zeros((self._words, len(shortlist)))
        payments[words[listed], np.searchsorted(shortlist, strings[listed])] = prices[listed]
        return shortlist, payments


class _Filler:
    """Chooses a slot's string, for each group of words that some skeleton routes to it."""

    def __init__(self, slot: Any, routed: Flags, stock: _Stock) -> None:
        self.slot, self.stock = slot, stock
        first, self.group_of = distinct_rows(routed)
        self._groups = routed[first].astype(np.float64)

    def bids(self, shortlist: Indexes, payments: Floats) -> tuple[Floats, Indexes]:
        """For each group, the most that a string earns from it, net of its cost, and that string."""
        if not len(shortlist):
            return np.zeros(len(self._groups)), np.full(len(self._groups), self.stock.default)
        gains = self._groups @ payments - self.stock.costs[shortlist]
        best = gains.argmax(axis=1)
        most = gains[np.arange(len(gains)), best]
        return np.maximum(most, 0), np.where(most > 0, shortlist[best], self.stock.default)
