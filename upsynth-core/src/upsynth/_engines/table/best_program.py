"""The program's subproblem in a Lagrangian relaxation, solved exactly by decomposition.

A *fact* is a Boolean formula about the unknown program, such as `suffix == "ed"`. Given a reward for each fact, this
finds the program with the least length minus the rewards of the facts that it makes true.

Facts that share no variable are independent, so the program falls into connected components. In each, a *skeleton* (an
assignment of the finite variables) decides most facts outright. The rest compare a constant with a *word*, a string
expression that the skeleton reduces to one string variable or constant. So given a skeleton, each string variable can
take its best value alone.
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
from upsynth._engines.table.skeletons import ProgramLength, Skeletons, distinct_rows
from upsynth._symbolic.terms import Assignment, Atom, Term, Truth, Variable, Word, children, walk

MOST_COMPONENTS = 1000
"""Each component costs several calls of NumPy in every iteration, so a problem with more is left to the 0-1 solver."""
UNNAMED = -1
"""In place of a string's number: a string that no fact compares with."""


@frozen(eq=False)
class SolvedProgram:
    """A program: the values of its variables, its length, and which facts it makes true."""

    assignment: Assignment
    bits: float
    holds: Flags


class ProgramSubproblem:
    """Raises UnsupportedError if the facts do not decompose, or a component has too many skeletons to list."""

    def __init__(self, facts: Sequence[Truth], program: Unknown) -> None:
        self._fact_count, self._length = len(facts), ProgramLength(program)
        # The subject of a comparison with a constant is the word that it compares. Any other fact is its own subject.
        by_subject: dict[Atom, list[int]] = {}
        for number, fact in enumerate(facts):
            by_subject.setdefault(fact.args[0] if fact.op == "equals" else fact, []).append(number)
        groups = _connected_components(list(by_subject))
        if len(groups) > MOST_COMPONENTS:
            raise UnsupportedError
        self._components = [
            _Component({subject: by_subject[subject] for subject in group}, facts, self._length) for group in groups
        ]

    def solve(self, rewards: Floats) -> SolvedProgram:
        """Returns the program with the least length minus the rewards of its true facts. No reward may be negative."""
        assignment = dict(self._length.cheapest)
        holds = np.zeros(self._fact_count, dtype=bool)
        extra_bits = sum(component.solve(rewards, assignment, holds) for component in self._components)
        return SolvedProgram(assignment, self._length.least + extra_bits, holds)


def _connected_components(subjects: list[Atom]) -> list[list[Atom]]:
    """Groups the terms so that no variable is in two groups, by union-find with path halving."""
    parents: dict[Variable, Variable] = {}

    def root(variable: Variable) -> Variable:
        while (parent := parents.setdefault(variable, variable)) is not variable:
            parents[variable] = parents[parent]
            variable = parent
        return variable

    variable_in: dict[Term, Variable] = {}
    for term in walk(subjects):
        parts = [part for part in children(term) if isinstance(part, Variable | Term)]
        if not parts:
            raise UnsupportedError
        first, *others = [part if isinstance(part, Variable) else variable_in[part] for part in parts]
        variable_in[term] = first
        parents.update({root(other): root(first) for other in others})
    groups: dict[Variable, list[Atom]] = {}
    for subject in subjects:
        groups.setdefault(root(variable_in[subject]), []).append(subject)
    return list(groups.values())


class _Component:
    """The facts about one connected set of variables. `subjects` has the numbers of the facts about each term."""

    def __init__(self, subjects: dict[Atom, list[int]], facts: Sequence[Truth], length: ProgramLength) -> None:
        truths = [subject for subject in subjects if isinstance(subject, Truth)]
        words = [subject for subject in subjects if isinstance(subject, Word)]
        self._skeletons = Skeletons(truths, words, length)
        self._decided_facts = np.array([subjects[truth][0] for truth in truths], dtype=np.intp)
        self._decided_truths = self._skeletons.truths.astype(float)

        # For each comparison of a word with a constant string: the numbers of its fact, its word and its string.
        string_numbers: dict[Any, int] = {}
        self._comparison_facts = np.array([fact for word in words for fact in subjects[word]], dtype=np.intp)
        self._comparison_words = np.repeat(np.arange(len(words)), [len(subjects[word]) for word in words])
        constants = [facts[fact].args[1] for fact in self._comparison_facts]
        self._comparison_strings = np.array(
            [string_numbers.setdefault(constant, len(string_numbers)) for constant in constants], dtype=np.intp
        )
        self._strings = list(string_numbers)

        self._domains: dict[Any, _StringDomain] = {}
        self._slots = []
        for source, number in self._skeletons.sources.items():
            kind = (source.values, length.costs.get(source, 0.0)) if isinstance(source, Variable) else (source, None)
            if kind not in self._domains:
                self._domains[kind] = _StringDomain(kind[0], kind[1], string_numbers, len(words))
            self._slots.append(_StringSlot(source, self._skeletons.selections == number, self._domains[kind]))

    def solve(self, rewards: Floats, assignment: Assignment, holds: Flags) -> float:
        """Fills in this component's part of `assignment` and `holds`, and returns its bits above the least."""
        skeletons = self._skeletons
        choices = self._string_choices(rewards)
        net_bits = skeletons.bits - self._decided_truths @ rewards[self._decided_facts]
        for slot, (gains, _) in zip(self._slots, choices, strict=True):
            net_bits = net_bits - gains[slot.group_of_skeleton]
        best = int(np.argmin(net_bits))

        assignment.update(skeletons.assignment(best))
        holds[self._decided_facts] = skeletons.truths[best]
        bits, slot_strings = float(skeletons.bits[best]), []
        for slot, (_, strings) in zip(self._slots, choices, strict=True):
            string = int(strings[slot.group_of_skeleton[best]])
            slot_strings.append(string)
            if string != UNNAMED and isinstance(slot.source, Variable):
                assignment[slot.source] = self._strings[string]
                bits += float(slot.domain.costs[string])
        if slot_strings:
            word_strings = np.array(slot_strings)[skeletons.selections[best]]
            holds[self._comparison_facts] = word_strings[self._comparison_words] == self._comparison_strings
        return bits

    def _string_choices(self, rewards: Floats) -> list[tuple[Floats, Indexes]]:
        """For each slot, the result of `best_strings`."""
        comparison_rewards = rewards[self._comparison_facts]
        rewarded = np.flatnonzero(comparison_rewards)
        offers = self._comparison_words[rewarded], self._comparison_strings[rewarded], comparison_rewards[rewarded]
        shortlists = {domain: domain.shortlist(*offers) for domain in self._domains.values()}
        return [slot.best_strings(*shortlists[slot.domain]) for slot in self._slots]


class _StringDomain:
    """The values of a `Text` hole at `symbol_bits` for each symbol or, if that is None, of one constant string.

    `costs` has the bits, above the least, of each numbered string. `default` is the number of a string that is free.
    """

    def __init__(self, hole: Any, symbol_bits: float | None, string_numbers: dict[Any, int], word_count: int) -> None:
        self._word_count = word_count
        if symbol_bits is None:
            costs = [0.0 if string == hole else math.inf for string in string_numbers]
            free_string = hole
        else:
            costs = [
                math.inf if hole.cost(string) == math.inf else symbol_bits * (len(string) - hole.shortest)
                for string in string_numbers
            ]
            free_string = next(hole.of_length(hole.shortest))
        self.costs = np.array(costs, dtype=float)
        self.default = string_numbers.get(free_string, UNNAMED)

    def shortlist(self, words: Indexes, strings: Indexes, rewards: Floats) -> tuple[Indexes, Floats]:
        """Given the rewards for words being equal to strings, returns the strings that may be best in some slot.

        It also returns the rewards as a matrix, with a row for each word and a column for each of those strings.
        """
        # A string is never needed if, with the rewards of all its words, it gains less than each of them can alone.
        costs, best_alone = self.costs[strings], np.zeros(self._word_count)
        np.maximum.at(best_alone, words, rewards - costs)
        best_possible = np.bincount(strings, rewards)[strings] - costs
        is_listed = np.zeros(len(self.costs), dtype=bool)
        is_listed[strings[best_possible >= best_alone[words]]] = True
        shortlist, kept = np.flatnonzero(is_listed), np.flatnonzero(is_listed[strings])
        matrix = np.zeros((self._word_count, len(shortlist)))
        matrix[words[kept], np.searchsorted(shortlist, strings[kept])] = rewards[kept]
        return shortlist, matrix


class _StringSlot:
    """A string variable or a constant (its `source`), which skeletons may select for some of the words.

    `is_selected[s, w]` says whether skeleton s selects it for word w. Skeletons with equal rows form a group, and
    have the same best string.
    """

    def __init__(self, source: Any, is_selected: Flags, domain: _StringDomain) -> None:
        self.source, self.domain = source, domain
        representatives, self.group_of_skeleton = distinct_rows(is_selected)
        self._group_words = is_selected[representatives].astype(np.float64)

    def best_strings(self, shortlist: Indexes, rewards: Floats) -> tuple[Floats, Indexes]:
        """For each group, returns the most that any string gains (its rewards less its cost), and that string."""
        group_count = len(self._group_words)
        if not len(shortlist):
            return np.zeros(group_count), np.full(group_count, self.domain.default)
        gains = self._group_words @ rewards - self.domain.costs[shortlist]
        best = gains.argmax(axis=1)
        best_gains = gains[np.arange(group_count), best]
        return np.maximum(best_gains, 0), np.where(best_gains > 0, shortlist[best], self.domain.default)
