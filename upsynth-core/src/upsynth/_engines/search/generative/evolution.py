"""An evolutionary search for a program that makes random choices, which improves an archive of the best so far.

Each step picks a *parent* from the archive. The first time, it tunes the parent's constants (its *holes*). After that,
it tries either the parent's next *neighbours*, which are small changes in order of cost, or random mutations. A *child*
first gets a rough estimate of its likelihood, and a fine one only if the archive might keep it. Work is counted in
*runs*, the time that an ordinary program takes on one input.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from zlib import crc32

from upsynth._engines.behaviour import digest
from upsynth._engines.search.generative.archive import Archive, Scored
from upsynth._engines.search.generative.likelihood import Enumerators, Likelihood
from upsynth._engines.search.generative.neighbours import Neighbours
from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.running import ROUNDING, Example, Runner
from upsynth._engines.search.trees import Path, Tree, blanked, replaced, tree_grammar, value_at
from upsynth._language.holes import Hole, Text

SAME_FIT_BITS = 0.1
"""Two programs whose data differ by fewer bits are taken to be equivalent."""


class Evolution:
    """One round of work on an archive. `examples` are the distinct observations, with their counts."""

    def __init__(self, runner: Runner, examples: Sequence[Example], archive: Archive, neighbours: Neighbours) -> None:
        self._runner, self._archive, self._neighbours, self._rng = runner, archive, neighbours, archive.rng
        sketch = runner.objective.sketch
        self._trees = tree_grammar(sketch.grammar, sketch.depth, archive.banned)
        self._mutator = Mutator(self._trees, neighbours.hints, archive.rng)
        self._listings: dict[Scored, Iterator[Tree]] = {}
        self._enumerators = Enumerators(runner)
        self._rough, self._fine = Likelihood(runner, examples, TUNING.rough), Likelihood(runner, examples, TUNING.fine)
        self._equivalents = 0
        """How many children have fitted just as their parents did."""

    def run(self, runs: float) -> None:
        """Takes steps until so many runs have been spent, or the runner's limit on programs is reached."""
        runner, archive = self._runner, self._archive
        end = runner.runs + runs
        while runner.runs < end and runner.programs < runner.program_limit:
            before = runner.runs
            if not archive.best:
                self.try_program(self._mutator.grown(self._trees.start, self._rng.randrange(3)))
            elif (parent := archive.parent()).is_tuned:
                self._breed(parent)
            else:
                self._tune(parent)
            runner.runs += 1
            archive.work += runner.runs - before
        if len(archive.seen) > TUNING.remembered_programs:
            archive.seen.clear()

    def _breed(self, parent: Scored) -> None:
        before = self._runner.runs
        if self._rng.random() < TUNING.mutating_share:
            self._mutate(parent)
        else:
            self._list_neighbours(parent)
        parent.runs += self._runner.runs - before + TUNING.children_at_once

    def _list_neighbours(self, parent: Scored) -> None:
        if parent not in self._listings:
            self._listings[parent] = self._neighbours.of(self._trees, parent.tree, parent.neighbours)
        for tree in islice(self._listings[parent], TUNING.children_at_once):
            parent.neighbours += 1
            self.try_program(tree, parent)

    def _mutate(self, parent: Scored) -> None:
        sites = self._trees.sites(parent.tree)
        self._mutator.borrow_from(sites + self._trees.sites(self._archive.donor().tree))
        for _ in range(TUNING.children_at_once):
            self.try_program(self._mutator.child(parent.tree, sites, self._rng.randrange(3)), parent)

    def _tune(self, program: Scored) -> None:
        """Does coordinate descent on a program's holes, and then leaves out one part at a time."""
        program.is_tuned = True
        for path, hole, _ in self._trees.sites(program.tree):
            while isinstance(hole, Hole) and (better := self._retuned(program, path, hole)):
                program = better
                program.is_tuned = True
        for tree in self._mutator.simplifications(program.tree):
            self.try_program(tree, program)

    def _retuned(self, program: Scored, path: Path, hole: Hole) -> Scored | None:
        """Tries other values in one hole. Returns the best program that results, if it is better."""
        best, equivalents = program, self._equivalents
        values = self._neighbours.constants_near(hole, value_at(program.tree, path), self._rng)
        for value in values[: TUNING.most_retunings]:
            child = self.try_program(replaced(program.tree, path, value), program)
            if child and child.total < best.total:
                best = child
            if self._equivalents > equivalents and not isinstance(hole, Text):  # The program does not use the hole.
                break
        return None if best is program else best

    def try_program(self, tree: Tree, parent: Scored | None = None) -> Scored | None:
        """Scores a program, unless it has been scored before. Returns it if the archive keeps it."""
        if (bits := self._bits_if_new(tree)) == math.inf:
            return None
        enumerator = self._enumerators.of(tree)
        if (score := self._rough.score(enumerator)) is None:
            return None
        rough, niche = score
        if parent and abs(rough[-1] - parent.rough_bits[-1]) < SAME_FIT_BITS:
            self._equivalents += 1
            if bits > parent.bits - ROUNDING:
                return None
        # The rough score's error is taken to be the parent's. A program with no parent always gets a fine score.
        estimate = parent.data_bits + rough - parent.rough_bits if parent else 0 * rough
        child = Scored(tree, bits, estimate, rough, niche)
        if not self._archive.wants(child, parent):  # This is asked twice, since finding the shape takes longer.
            return None
        child.shape = blanked(tree, (site for site in self._trees.sites(tree) if isinstance(site.part, Hole)))
        if not self._archive.wants(child, parent) or (score := self._fine.score(enumerator)) is None:
            return None
        child.data_bits, _ = score
        return child if self._archive.add(child, parent) else None

    def _bits_if_new(self, tree: Tree) -> float:
        """Returns infinity for a program that has been tried, is outside the sketch, or has a banned rule."""
        runner, archive = self._runner, self._archive
        runner.check_time()
        runner.runs += 1
        if (checksum := crc32(digest(tree))) in archive.seen:
            return math.inf
        if archive.banned and not archive.banned.isdisjoint(self._trees.productions_in(tree)):
            return math.inf
        archive.seen.add(checksum)
        runner.programs += 1
        runner.runs += TUNING.runs_a_program
        return self._trees.bits(tree)
