"""Estimates the likelihood of a program that makes random choices, on many observations at once.

A *trace* is one sequence of the program's choices. An *enumerator* lists the outputs of the likelier traces, with their
probabilities. An observation's probability is the sum, over those outputs, of each one's probability times that of the
noise between it and the observation. An `Example` is a distinct observation, and its `weight` is its count.

The search wants the result at several *temperatures*. At each, the data counts as if it had fewer observations, and
each value's count is raised to a power below 1, so that rarer values matter more. Work is counted in *runs*, the time
that an ordinary program takes on one input.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from upsynth._engines.behaviour import digest
from upsynth._engines.search.generative.tuning import TUNING, Fidelity
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.trees import Tree
from upsynth._engines.watchdog import OverrunError
from upsynth._objective.distributions import Enumerator, Floats, bulk_bits, summed_bits
from upsynth._objective.traces import StepCounter, TooMuchWorkError

LEAST_REST = 1e-9
"""The least probability that a program is taken to leave for the rare values."""
MOST_CACHED_ROWS = 20_000
"""The noise of so many outputs is kept for each input, which bounds the memory."""
COMPARISONS_A_RUN = 8
"""How many calls of a noise model take as long as a run."""
_ASSUMED_SIZES, _POWERS = np.array([*TUNING.temperatures, (math.inf, 1.0)]).T
"""Each temperature's number of observations, and its power. The last temperature is the true description length."""


class Enumerators:
    """Turns trees into functions that list their outcomes. In a typed language, trees share their common parts."""

    def __init__(self, runner: Runner) -> None:
        self._objective, self._trees = runner.objective, runner.trees
        self._lifter = runner.objective.lifter()
        self._known: dict[Tree, Any] = {}

    def of(self, tree: Tree) -> Enumerator:
        if self._lifter:
            return partial(self._lifter.outcomes, self._lifted(tree))
        return self._objective.enumerator(self._trees.node(tree))

    def _lifted(self, tree: Tree) -> Any:
        if (lifted := self._known.get(tree)) is None:
            production = self._trees.productions[tree[0]]
            pairs = zip(production.parts, tree[1:], strict=True)
            parts = [self._lifted(value) if type(part) is str else value for part, value in pairs]
            lifted = self._known[tree] = self._lifter.bind(production.rule, parts)
        return lifted


class _Group:
    """The observations of a sample that have the same known input, and so the same distribution.

    `weights` has a row for each temperature and a column for each observation. `rest` is the weight, at each
    temperature, of the observations with this input that were left out for being rare.
    """

    def __init__(self, runner: Runner, examples: Sequence[Example], weights: Floats, rest: Floats) -> None:
        self._runner, self._examples, self.weights, self.rest = runner, examples, weights, rest
        self.hidden = examples[0].build(())
        self._values = [example.value for example in examples]
        self._rows: dict[str, list[float]] = {}

    def noise(self, outputs: Sequence[Any]) -> Floats:
        """Returns a row of bits for each output. An impossible output gets finite bits that grow with its errors."""
        runner = self._runner
        runner.runs += round(len(outputs) * len(self._values) / TUNING.cells_a_run)
        if (bits := bulk_bits(runner.objective.noise, self._values, outputs)) is not None:
            return bits
        if len(self._rows) > MOST_CACHED_ROWS:
            self._rows.clear()
        keys = list(map(repr, outputs))
        for key, output in zip(keys, outputs, strict=True):
            if key not in self._rows:
                runner.runs += 1 + len(self._values) // COMPARISONS_A_RUN
                self._rows[key] = [runner.noise_bits(example, output) for example in self._examples]
        return np.array([self._rows[key] for key in keys])


class Likelihood:
    """Estimates the data's bits at each temperature, from its commonest values and a program's likeliest traces.

    The rarer values are censored: they count only as some value other than the common ones. Scoring them would favour
    wrong programs, because even the right one produces them only in traces that are dropped. `fidelity` says how many
    values and traces to use.
    """

    def __init__(self, runner: Runner, examples: Sequence[Example], fidelity: Fidelity) -> None:
        self._runner, self._most_work = runner, fidelity.work
        groups = by_input(examples)
        surprises = {example: bits for group in groups for example, bits in _surprises(group)}
        most_surprise = max(fidelity.bits, _quantile(surprises, fidelity.coverage))
        self._least_probability = 2 ** -(min(most_surprise, TUNING.most_bits) + fidelity.margin_bits)
        common = [example for example in examples if surprises[example] <= most_surprise]
        common.sort(key=lambda example: -example.weight)
        sample = by_input(common[: fidelity.observations])[: fidelity.inputs]
        rare_sizes = {
            repr(group[0].space): total_count(example for example in group if surprises[example] > most_surprise)
            for group in groups
        }
        # At each temperature, the sample's weights add up to what all the common values count for.
        shrinkage = np.minimum(1.0, _ASSUMED_SIZES / total_count(examples))
        sample_weight = sum(_flattened_counts(group).sum(axis=1) for group in sample)
        scales = (shrinkage * total_count(common) / sample_weight)[:, None]
        self._groups = [
            _Group(runner, group, scales * _flattened_counts(group), shrinkage * rare_sizes[repr(group[0].space)])
            for group in sample
        ]

    def score(self, enumerator: Enumerator) -> tuple[Floats, bytes] | None:
        """Returns the data's bits at each temperature; None if the program has no output, or takes too much work.

        It also returns the program's niche: how close its closest output comes to each of the commonest observations.
        """
        total, closest = np.zeros(len(_POWERS)), []
        for group in self._groups:
            if (scored := self._scored(enumerator, group)) is None:
                return None
            noise, probabilities = scored
            bits = summed_bits(noise, probabilities)
            rare_probability = max(LEAST_REST, 1 - np.exp2(-bits).sum())
            total += group.weights @ bits - group.rest * math.log2(rare_probability)
            closest += noise[:, : TUNING.niche_observations].min(axis=0).tolist()
        return total, digest(closest[: TUNING.niche_observations])

    def _scored(self, enumerator: Enumerator, group: _Group) -> tuple[Floats, Floats] | None:
        """Returns the noise of each output on each of the group's observations, and the outputs' probabilities."""
        runner, work = self._runner, StepCounter(self._most_work)
        try:
            with runner.running_candidates():
                outcomes = enumerator(group.hidden, self._least_probability, work)
                if not outcomes:
                    return None
                outputs, probabilities = zip(*outcomes, strict=True)
                runner.errors.fine = True
                runner.evaluations += group.weights.shape[1]
                return group.noise(outputs), np.array(probabilities)
        except (TooMuchWorkError, OverrunError, Exception) as error:  # The first two are not `Exception`s.
            runner.note_failure(error)
            return None
        finally:
            runner.runs += round(work.done / TUNING.steps_a_run)


def behaviours(runner: Runner, example: Example, trees: Sequence[Tree]) -> list[bytes]:
    """Returns a digest of each program's likeliest outputs on an observation's input. It is empty if there are none."""
    enumerators, digests = Enumerators(runner), []
    for tree in trees:
        runner.check_time()
        digests.append(b"")
        with suppress(TooMuchWorkError, OverrunError, Exception), runner.running_candidates():
            work = StepCounter(TUNING.context_work)
            outcomes = enumerators.of(tree)(example.build(()), 2**-TUNING.context_bits, work)
            digests[-1] = digest(sorted((repr(output), round(probability, 6)) for output, probability in outcomes))
    return digests


def by_input(examples: Iterable[Example]) -> list[list[Example]]:
    """Groups observations by their known input."""
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(repr(example.space), []).append(example)
    return list(groups.values())


def total_count(examples: Iterable[Example]) -> float:
    return sum(example.weight for example in examples)


def _flattened_counts(group: Sequence[Example]) -> Floats:
    """Returns a row for each temperature, with the observations' counts raised to its power."""
    return np.array([[example.weight**power for example in group] for power in _POWERS])


def _surprises(group: Sequence[Example]) -> list[tuple[Example, float]]:
    """Returns each observation with -log2 of its frequency in the group."""
    size = total_count(group)
    return [(example, math.log2(size / example.weight)) for example in group]


def _quantile(surprises: Mapping[Example, float], share: float) -> float:
    """Returns the least surprise that this share of the data does not exceed."""
    ranked = sorted(surprises, key=surprises.__getitem__)
    ends = np.cumsum([example.weight for example in ranked])
    return surprises[ranked[np.searchsorted(ends, share * ends[-1])]]
