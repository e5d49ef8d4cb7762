"""Specialise, then generalise: builds a program, the *draft*, for one observation, and then makes it fit a few more.

A new part of a program seldom helps until several of its constants are right, and a wrong program bends the hidden
inputs to suit itself. On a single observation neither matters much. A candidate takes one run, so the constants of each
new part can be fitted by coordinate descent, and they can stand in for the hidden input. Afterwards, a constant is
replaced by a variable wherever that keeps the fit and improves it on other observations. For example, a draft may draw
`box(3, 5)` for one picture, and be generalised to `box(width, 5)`.

A *site* is a place in a program's tree, and a *fit* is a hidden input with the bits that the observation then costs.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from operator import attrgetter
from random import Random
from typing import Any, NamedTuple

from upsynth._engines.behaviour import digest
from upsynth._engines.search.enumeration.bank import Bank
from upsynth._engines.search.inputs import Fit, InputFitter, Thoroughness, excess_bits
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.population import Draft
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values
from upsynth._engines.search.trees import Tree, TreeGrammar, TreeSite, blanked, hashable, replaced, value_at
from upsynth._engines.search.tuning import TUNING
from upsynth._engines.search.values import FEW, nearby_values
from upsynth._engines.watchdog import OverrunError
from upsynth._language.holes import Hole

MOST_LEAVES = 2 * FEW
"""The most leaves that are tried at one site."""
LEAST_SIMPLIFICATION = 2
"""A draft is only simplified by more than this many bits."""


class _Leaf(NamedTuple):
    """A hole's value, or a subtree that has no subtree of its own."""

    value: Any
    bits: float
    is_variable: bool = False
    """Whether its result depends on the state, and so perhaps on the hidden input."""

    @property
    def price(self) -> float:
        """What it adds to a draft's score. Constants are preferred, since they leave the hidden input free."""
        return TUNING.draft_parsimony * (self.bits + TUNING.variable_bits if self.is_variable else self.bits)


class Generaliser:
    """Call `start`, then `specialise` until it returns False, and then `generalise`."""

    def __init__(
        self, runner: Runner, bank: Bank, trees: TreeGrammar, mutator: Mutator, examples: Sequence[Example], rng: Random
    ) -> None:
        self._runner, self._bank, self._trees, self._mutator = runner, bank, trees, mutator
        self._examples, self._rng = examples, rng
        self._fitter = InputFitter(runner, rng)
        self._leaves_of, self._is_variable = cache(self._listed_leaves), cache(self._varies_on_probes)

    # Specialising

    def start(self, tree: Tree, fits: Sequence[Fit]) -> Draft:
        """Returns a draft for an observation that `fits` badly, with constants for variables where they will do."""
        excess = [max(0.0, bits) + 1 for bits in excess_bits(fits, self._examples)]
        (observation,) = self._rng.choices(range(len(fits)), excess)
        draft = Draft(tree, observation, fits[observation])  # The descent scores the input again.
        draft.tree, draft.fit = self._descended(draft, tree, self._leaf_sites(tree))
        return draft

    def specialise(self, draft: Draft) -> bool:
        """Tries one random change of structure, with its new leaves fitted. Returns False once the draft is done."""
        runner, before = self._runner, self._runner.runs
        runner.runs += 1
        child, new_sites = self._restructured(draft)
        if child is not draft.tree:
            child, fit = self._descended(draft, child, new_sites)
            if self._score(child, fit) < self._score(draft.tree, draft.fit) - ROUNDING:
                draft.tree, draft.fit, draft.runs_without_gain, draft.tries = child, fit, 0, Counter()
                draft.tree, draft.fit = self._descended(draft, child, self._leaf_sites(child))
                self._simplify(draft)
                before = runner.runs
        draft.runs_without_gain += runner.runs - before
        is_perfect = self._examples[draft.observation].is_perfect(draft.fit.cost)
        return draft.runs_without_gain < TUNING.draft_patience and not is_perfect

    def _restructured(self, draft: Draft) -> tuple[Tree, list[TreeSite]]:
        """Returns a random mutation of the draft and its new leaves; or the draft, if that has been tried enough.

        A structure with more new leaves is tried more often, since coordinate descent then needs more starts.
        """
        sites = [site for site in self._trees.sites(draft.tree) if self._can_grow(site)]
        child = self._mutator.child(draft.tree, sites, self._rng.randrange(2)) if sites else draft.tree
        if self._trees.bits(child) == math.inf:
            return draft.tree, []
        old_leaves = {_in_context(draft.tree, site) for site in self._leaf_sites(draft.tree)}
        new_sites = [site for site in self._leaf_sites(child) if _in_context(child, site) not in old_leaves]
        structure = blanked(child, new_sites)
        draft.tries[structure] += 1
        most_tries = max(1, len(new_sites) - 1) ** 2
        return (child, new_sites) if draft.tries[structure] <= most_tries else (draft.tree, [])

    def _score(self, tree: Tree, fit: Fit) -> float:
        return fit.cost + TUNING.draft_parsimony * self._trees.bits(tree)

    def _descended(self, draft: Draft, tree: Tree, sites: list[TreeSite]) -> tuple[Tree, Fit]:
        """Returns the tree and its fit after coordinate descent on the leaves at `sites`, and then on the input.

        The easiest way for a new part to do no harm is to do nothing, so a changed tree may not give the draft's own
        output.
        """
        example, ruled_out = self._examples[draft.observation], None
        if tree is not draft.tree:
            self._evaluate(draft.tree, example, draft.fit)
            ruled_out = digest(self._runner.output)
        fit = self._evaluate(tree, example, draft.fit)
        if digest(self._runner.output) == ruled_out:
            fit = fit._replace(cost=math.inf)
        self._rng.shuffle(sites)
        turns_since_change = 0
        for site in sites * TUNING.draft_sweeps:
            if turns_since_change == len(sites):
                break
            tree_before = tree
            tree, fit = self._with_best_leaf(tree, site, example, fit, ruled_out)
            turns_since_change = turns_since_change + 1 if tree is tree_before else 1
        refits_input = fit.cost < math.inf and self._rng.random() < TUNING.draft_refit_chance
        self._fitter.load(tree, TUNING.input_budgets[-1] if refits_input else 0)
        return tree, self._fitter.fit(example, [fit.values], Thoroughness.QUICK, draft.fit.cost)

    def _with_best_leaf(
        self, tree: Tree, site: TreeSite, example: Example, fit: Fit, ruled_out: bytes | None
    ) -> tuple[Tree, Fit]:
        """Returns the tree with the best leaf at the site, and its fit. The output's digest may not be `ruled_out`."""
        current, *others = self._options(tree, site, example)
        variables = [leaf for leaf in others if leaf.is_variable]
        others = [leaf for leaf in others if not leaf.is_variable]
        others += self._rng.sample(variables, min(len(variables), TUNING.draft_variables))
        best_score, best_output = fit.cost + current.price, None
        for leaf in others:
            changed = replaced(tree, site.path, leaf.value)
            changed_fit = self._evaluate(changed, example, fit)
            score = changed_fit.cost + leaf.price
            if score > best_score + ROUNDING or (output := digest(self._runner.output)) == ruled_out:
                continue
            if score > best_score - ROUNDING:
                # An equally good leaf with another output may let the next leaf gain.
                if best_output is None:
                    self._evaluate(tree, example, fit)
                    best_output = digest(self._runner.output)
                if output == best_output or self._rng.random() < 0.5:
                    continue
            tree, fit, best_score, best_output = changed, changed_fit, score, output
        return tree, fit

    def _simplify(self, draft: Draft) -> None:
        """Leaves out whatever the last gain has made needless."""
        example, score = self._examples[draft.observation], self._score(draft.tree, draft.fit)
        for tree in self._mutator.simplifications(draft.tree):
            if self._trees.bits(tree) < self._trees.bits(draft.tree) - LEAST_SIMPLIFICATION:
                fit = self._evaluate(tree, example, draft.fit)
                if self._score(tree, fit) < score - ROUNDING:
                    draft.tree, draft.fit = tree, fit
                    return self._simplify(draft)
        return None

    def _evaluate(self, tree: Tree, example: Example, fit: Fit) -> Fit:
        """Runs the tree on the fit's input."""
        self._runner.check_time()
        self._runner.programs += 1
        self._runner.load(tree)
        return self._fitter.evaluate(example, fit.values)

    # Generalising

    def generalise(self, draft: Draft, known: Sequence[Fit]) -> tuple[Tree, list[Fit]]:
        """Changes the draft's leaves for as long as that improves a small sample of the observations.

        `known` has a fit for every observation. Returns the program, and those fits with the sample's replaced.
        """
        others = [index for index in range(len(known)) if index != draft.observation]
        sample = [draft.observation, *self._rng.sample(others, min(len(others), TUNING.generalising_sample - 1))]
        examples, tree, fit = [self._examples[index] for index in sample], draft.tree, draft.fit
        for site in self._leaf_sites(tree):  # A variable may have come to fit only since the input was last changed.
            tree, fit = self._with_best_leaf(tree, site, examples[0], fit, None)
        fits = [fit]
        self._fitter.load(tree, TUNING.input_budgets[-1])
        for index in sample[1:]:
            starts = self._fitter.starts_from(self._examples[index], [draft.fit.values, known[index].values])
            fits.append(self._fitter.fit(self._examples[index], starts, Thoroughness.QUICK, math.inf))
        for _ in range(TUNING.draft_sweeps):
            before = tree
            tree, fits = self._greedy_sweep(tree, examples, fits)
            if tree is before:
                break
        by_index = dict(zip(sample, fits, strict=True))
        return tree, [by_index.get(index, fit) for index, fit in enumerate(known)]

    def _greedy_sweep(self, tree: Tree, examples: Sequence[Example], fits: list[Fit]) -> tuple[Tree, list[Fit]]:
        """Makes the change of one leaf that gains most, and repeats that among the others that would have gained."""
        sites = self._leaf_sites(tree)
        while sites:
            total = self._total(tree, fits)
            trials = {site.path: self._with_best_general_leaf(tree, site, examples, fits) for site in sites}
            totals = {path: self._total(*trial) for path, trial in trials.items()}
            sites = [site for site in sites if totals[site.path] < total - ROUNDING]
            sites.sort(key=lambda site: totals[site.path])
            if sites:
                tree, fits = trials[sites.pop(0).path]
        return tree, fits

    def _total(self, tree: Tree, fits: Sequence[Fit]) -> float:
        """Returns the score on the sample, in which variables cost more than their bits."""
        leaves = (site for site in self._leaf_sites(tree) if isinstance(site.part, str))
        variables = [site for site in leaves if self._is_variable(site.part, site.value)]
        program_bits = self._trees.bits(tree) + TUNING.variable_bits * len(variables)
        return sum(fit.cost for fit in fits) + TUNING.draft_parsimony * program_bits

    def _with_best_general_leaf(
        self, tree: Tree, site: TreeSite, examples: Sequence[Example], fits: list[Fit]
    ) -> tuple[Tree, list[Fit]]:
        """Returns the tree with the leaf that suits the sample best, and its fits. A variable gets new inputs."""
        best, fitted_rules, inputs = (tree, fits), set(), self._free_inputs(tree, examples[0], fits[0])
        for leaf in self._options(tree, site, examples[0])[1:]:
            # Variables of one rule, such as `n + 1` and `n + 2`, mostly differ by what another input makes up for.
            refits = leaf.is_variable and leaf.value[0] not in fitted_rules
            changed = replaced(tree, site.path, leaf.value)
            if changed_fits := self._fits_unless_worse(changed, examples, fits, inputs if refits else inputs[:1]):
                if refits:
                    fitted_rules.add(leaf.value[0])
                if self._total(changed, changed_fits) < self._total(*best) - ROUNDING:
                    best = changed, changed_fits
        return best

    def _fits_unless_worse(
        self, tree: Tree, examples: Sequence[Example], old: list[Fit], inputs: Sequence[Values]
    ) -> list[Fit]:
        """Returns the tree's fits, or an empty list as soon as it has fallen clearly behind the `old` ones.

        The first observation gets the best of the `inputs`. If those are several, the others get new inputs too.
        """
        self._runner.programs += 1
        self._fitter.load(tree, TUNING.input_budgets[-1] if len(inputs) > 1 else 0)
        fits, loss = list[Fit](), 0.0
        for example, old_fit in zip(examples, old, strict=True):
            if fits:
                fits.append(self._fitter.fit(example, [old_fit.values], Thoroughness.QUICK, old_fit.cost))
            else:
                fits.append(min((self._fitter.evaluate(example, values) for values in inputs), key=attrgetter("cost")))
            loss += fits[-1].cost - old_fit.cost
            if loss > TUNING.generalising_slack:
                return []
        return fits

    def _free_inputs(self, tree: Tree, example: Example, fit: Fit) -> list[Values]:
        """Returns the fit's input, and those that differ from it in one hole which the program does not use."""
        self._runner.load(tree)
        inputs = [fit.values]
        for index, hole in enumerate(example.holes):
            values = nearby_values(hole, fit.values[index], example.hints, self._rng)
            changed = [replaced(fit.values, (index,), value) for value in values]
            if all(self._runner.cost(example, other) < fit.cost + ROUNDING for other in changed[:1] + changed[-1:]):
                inputs += changed
        return inputs

    # Leaves

    def _is_small_leaf(self, number: int) -> bool:
        """Whether a production has no subprograms, and few enough values in its holes to try them all."""
        parts: Any = self._trees.productions[number].parts
        return all(isinstance(part, Hole) for part in parts) and math.prod(part.count() for part in parts) <= FEW

    def _can_grow(self, site: TreeSite) -> bool:
        if isinstance(site.part, str):
            return not all(map(self._is_small_leaf, self._trees.productions_of[site.part]))
        return not isinstance(site.part, Hole)

    def _leaf_sites(self, tree: Tree) -> list[TreeSite]:
        """Returns the sites to vary. A small leaf is one site, and any other rule has a site for each of its holes."""
        sites = self._trees.sites(tree)
        whole = {site.path: site for site in sites if isinstance(site.part, str) and self._is_small_leaf(site.value[0])}
        return [
            *whole.values(),
            *(site for site in sites if isinstance(site.part, Hole) and site.path[:-1] not in whole),
        ]

    def _options(self, tree: Tree, site: TreeSite, example: Example) -> list[_Leaf]:
        """Returns the leaf that the tree now has at the site, and then others that it could have."""
        current = value_at(tree, site.path)
        if isinstance(site.part, Hole):
            values = [current, *nearby_values(site.part, current, example.hints, self._rng)]
            return [_Leaf(hashable(value), site.part.cost(value)) for value in values]
        leaves = self._leaves_of(site.part)
        own = next((leaf for leaf in leaves if leaf.value == current), _Leaf(current, self._trees.bits(current)))
        others = [leaf for leaf in leaves if leaf is not own]
        return [own, *(others if len(others) <= MOST_LEAVES else self._rng.sample(others, MOST_LEAVES))]

    def _listed_leaves(self, symbol: str) -> list[_Leaf]:
        """Returns every small leaf of a non-terminal."""
        trees = (
            tree
            for number in self._trees.productions_of[symbol]
            if self._is_small_leaf(number)
            for tree in self._filled(number)
        )
        return [
            _Leaf(tree, bits, self._is_variable(symbol, tree))
            for tree in trees
            if (bits := self._trees.bits(tree)) < math.inf
        ]

    def _filled(self, number: int) -> Iterator[Tree]:
        """Yields the rule with every value of its holes. Small numbers come first, so that they win ties."""
        holes: Any = self._trees.productions[number].parts
        options = [sorted(hole.values(), key=lambda value: abs(value) if type(value) is int else 0) for hole in holes]
        return ((number, *map(hashable, values)) for values in product(*options))

    def _varies_on_probes(self, symbol: str, tree: Tree) -> bool:
        """Whether a leaf gives different values on the non-terminal's test states, and so is no constant."""
        states, function = self._bank.probes.of(self._runner, symbol), self._runner.bind_part(symbol, tree)
        with self._runner.running_candidates(), suppress(Exception, OverrunError):
            return len({digest(function(state)) for state in states}) > 1
        return True


def _in_context(tree: Tree, site: TreeSite) -> Any:
    """Returns a leaf with its place in the rule that holds it, which identify it after a change elsewhere."""
    return value_at(tree, site.path[:-1])[0], site.path[-1:], site.value
