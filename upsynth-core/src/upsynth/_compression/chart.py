"""Optimal tree covering: the cheapest way to write each tree with a library, by incremental dynamic programming.

Trees are hash-consed, so each is an int. A *form* of a tree is one way to write its root: an operator and its operands.
With the subroutine `s = (f #0 1)`, the tree `(f a 1)` has the forms `f` of `(a, 1)` and `s` of `(a)`.

A subroutine is stored as a pattern, which is its body with every call expanded. The library is therefore a plain set,
and any member can be added or dropped without touching the others. A change recomputes costs upward from the trees that
it affects, and then counts of uses downward.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from heapq import heapify, heappop, heappush

from upsynth._compression.prices import RESOLUTION, Prices, rounded
from upsynth._compression.tree_index import TreeIndex
from upsynth._compression.trees import Trees

Operator = Hashable
"""What a tree is written with at its root: its own label, or a subroutine, which is an int (its pattern)."""
Operands = tuple[int, ...]
"""The trees that an operator is applied to: a label's children, or a subroutine's arguments."""

# A priority queue holds a tree's height and its number in one int, which is faster than a tuple.
_HEIGHT_SHIFT = 32
_TREE_MASK = (1 << _HEIGHT_SHIFT) - 1


def with_lowered(trees: Trees, roots: Iterable[int]) -> list[int]:
    """Returns all the roots' subtrees, and what each becomes as an argument that is moved out from under lambdas.

    Such a move lowers the argument's de Bruijn indices, so `(g $1)` brings `(g $0)` with it.
    """
    found = set(trees.within(roots))
    new = sorted(found)
    while new:
        lowered = [trees.shift(tree, -1) for tree in new if trees.free[tree] and not trees.free[tree] & 1]
        new = [tree for tree in trees.within(lowered) if tree not in found]
        found.update(new)
    return sorted(found)


class Chart:
    """The cheapest form of every subtree of the programs and of the library's bodies.

    A tree is "in use" if it has children and is written out at least once, in the cheapest form of a program or a body.
    """

    def __init__(self, trees: Trees, programs: Sequence[int], prices: Prices) -> None:
        self.trees, self.prices = trees, prices
        self.weight = max(rounded(prices.weight), RESOLUTION)
        """What a node costs in a body, relative to one in a program."""
        self.total = 0.0
        """The cost of the programs and the library."""
        self.work = 0
        """A clock that is the same on every machine. Each operation adds its rough time, in trees visited."""
        self.library: dict[int, int] = {}
        """Maps each subroutine's pattern to its definition: a copy that cannot be written as a call of itself."""
        self.price: dict[Operator, float] = {}
        self.forms: dict[int, dict[Operator, Operands]] = {}
        """All the ways to write each tree."""
        self.best: dict[int, tuple[Operator, Operands]] = {}
        """The cheapest way to write each tree."""
        self.cost: dict[int, float] = {}
        """The cost of each tree in its cheapest form."""
        self.uses: dict[int, float] = {}
        """How often each tree in use is written out. A use in a body counts as `weight`."""
        self.sites: defaultdict[Operator, dict[int, None]] = defaultdict(dict)
        """For each operator, the trees in use that are written with it. Here and below, a dict is an ordered set."""
        self.parents: defaultdict[int, dict[int, None]] = defaultdict(dict)
        """For each tree, the trees in use that have it as an operand."""
        self.roots: dict[int, float] = {}
        """How often each program and each definition counts in the total."""
        self.changed: dict[int, None] = {}
        """The trees that have gained a use or changed their form since this was cleared."""
        self.weakened: dict[Operator, None] = {}
        """The operators that have lost a use since this was cleared."""
        self._dependents: defaultdict[int, list[int]] = defaultdict(list)
        """For each tree, the trees that have it as an operand in any of their forms."""
        self._definitions: dict[int, int] = {}
        """The definition of every pattern that has ever been in the library."""
        self._matches: defaultdict[int, dict[int, None]] = defaultdict(dict)
        """For each subroutine, the trees that it matches."""
        self._body_subtrees: dict[int, list[int]] = {}
        """For each subroutine, the trees that its body keeps in the chart."""
        self._reference_counts: Counter[int] = Counter()
        """For each tree, the bodies that keep it in the chart, plus one if the programs do."""
        self._pending_uses: defaultdict[int, float] = defaultdict(float)
        """Changes to `uses` that have yet to be passed down to the operands."""
        corpus = with_lowered(trees, programs)
        self._index = TreeIndex(trees, max(len(trees.children[tree]) for tree in corpus))
        for tree in corpus:
            self._add_tree(tree)
        self._reference_counts.update(corpus)
        for program, count in Counter(programs).items():
            self._add_root(program, count)
        self._update_uses()

    def add(self, pattern: int) -> bool:
        """Adds a subroutine to the library, unless it matches nothing. Returns whether it was added."""
        if not (matches := self._match_everywhere(pattern)):
            return False
        if pattern not in self._definitions:
            label, children = self.trees.labels[pattern], self.trees.children[pattern]
            self._definitions[pattern] = self.trees.add_unshared(label, children)
        self.library[pattern] = self._definitions[pattern]
        new_trees = self._add_body(pattern, matches[0])
        self.total += self.prices.subroutine
        self._add_root(self.library[pattern], self.weight)
        self._update_costs([*matches, *new_trees])
        return True

    def add_free(self, pattern: int) -> None:
        """Lets the programs call a subroutine that is already paid for."""
        self._update_costs(self._match_everywhere(pattern))

    def drop(self, pattern: int) -> None:
        """Removes a subroutine from the library."""
        definition = self.library.pop(pattern)
        matches = list(self._matches[pattern])
        for tree in matches:
            self._remove_form(tree, pattern)
        self.total -= self.prices.subroutine
        self._add_root(definition, -self.weight)
        self._update_costs([tree for tree in matches if self.best[tree][0] == pattern])
        for subtree in self._body_subtrees.pop(pattern):
            self._reference_counts[subtree] -= 1
            if not self._reference_counts[subtree]:
                self._remove_tree(subtree)

    def utility(self, pattern: int) -> float:
        """Returns an estimate of how much the total would rise without the subroutine."""
        cost, price = self.cost, self.price
        utility = -self.prices.subroutine - self.weight * cost[self.library[pattern]]
        for tree in self.sites[pattern]:
            other_costs = [
                price[operator] + sum([cost[operand] for operand in operands])
                for operator, operands in self.forms[tree].items()
                if operator != pattern
            ]
            utility += self.uses[tree] * (min(other_costs) - cost[tree])
        self.work += len(self.sites[pattern])
        return utility

    def callees(self, pattern: int) -> list[int]:
        """Returns the subroutines that this subroutine's body calls."""
        seen = {self.library[pattern]: None}
        stack = list(seen)
        while stack:
            unseen = [operand for operand in self.best[stack.pop()][1] if operand not in seen]
            seen |= dict.fromkeys(unseen)
            stack += unseen
        return [operator for tree in seen if isinstance(operator := self.best[tree][0], int)]

    def _match_everywhere(self, pattern: int) -> list[int]:
        """Gives each tree that the pattern matches a form that calls it, and returns those trees."""
        compiled = self.trees.pattern(pattern)
        if not all(constant in self.forms for _, _, constant in compiled.constants):
            return []
        self.price[pattern] = rounded(self.prices.call(self.trees.labels[pattern]))
        likely = self._index.likely_matches(compiled)
        self.work += 20 + len(self.forms) // 200 + len(likely) * (1 + len(compiled.inner_nodes) // 16)
        return [tree for tree in likely if self._add_form(tree, pattern, compiled.match(tree))]

    def _add_body(self, pattern: int, instance: int) -> list[int]:
        """Adds the subtrees of a new subroutine's body, and returns those that the chart did not have.

        `instance` is a tree that the pattern matches. A subroutine that matches a part of the body also matches that
        part of the instance, so only the subroutines that match there are tried.
        """
        trees, compiled, definition = self.trees, self.trees.pattern(pattern), self.library[pattern]
        instances = dict(zip(compiled.subtrees[1:], (compiled.align(instance) or ())[1:], strict=True))
        subtrees = sorted(subtree for subtree in instances if trees.arity[subtree])
        if any(trees.free[subtree] for subtree in subtrees):
            subtrees = with_lowered(trees, subtrees)
        subtrees.append(definition)
        instances[definition] = instance
        self._body_subtrees[pattern] = subtrees
        self._reference_counts.update(subtrees)
        new_trees = [subtree for subtree in subtrees if subtree not in self.forms]
        for tree in new_trees:
            self._add_tree(tree)
        for tree in new_trees:
            for operator in list(self.forms[instances[tree]] if tree in instances else self.library):
                if isinstance(operator, int) and operator != pattern:
                    self._add_form(tree, operator, trees.pattern(operator).match(tree))
        self.work += 4 * len(subtrees)
        return new_trees

    def _add_tree(self, tree: int) -> None:
        """Adds a tree, written with its own label. Its children must be in the chart."""
        label, children = self.trees.labels[tree], self.trees.children[tree]
        if label not in self.price:
            is_parameter = self.trees.arity[tree] and not children
            self.price[label] = rounded(self.prices.parameter if is_parameter else self.prices.label(label))
        self.forms[tree] = {}
        self.best[tree] = label, children
        self.cost[tree] = self.price[label] + sum([self.cost[child] for child in children])
        self._add_form(tree, label, children)
        self._index.add(tree)

    def _remove_tree(self, tree: int) -> None:
        for operator in list(self.forms[tree]):
            self._remove_form(tree, operator)
        del self.forms[tree], self.best[tree], self.cost[tree]
        self._index.remove(tree)

    def _add_form(self, tree: int, operator: Operator, operands: Operands | None) -> bool:
        """Records a way to write the tree. `operands` is None if a match failed, and then this returns False."""
        if operands is None:
            return False
        self.forms[tree][operator] = operands
        if isinstance(operator, int):
            self._matches[operator][tree] = None
        for operand in operands:
            if self.trees.children[operand]:
                self._dependents[operand].append(tree)
        return True

    def _remove_form(self, tree: int, operator: Operator) -> None:
        if isinstance(operator, int):
            del self._matches[operator][tree]
        for operand in self.forms[tree].pop(operator):
            if self.trees.children[operand]:
                self._dependents[operand].remove(tree)

    def _add_root(self, root: int, weight: float) -> None:
        """Makes a program or a definition count `weight` more times in the total. A negative weight removes it."""
        self.roots[root] = self.roots.get(root, 0) + weight
        self._pending_uses[root] += weight
        self.total += weight * self.cost[root]

    def _update_costs(self, stale: Iterable[int]) -> None:
        """Finds the cheapest form again for these trees, and for those above them whose cost may change."""
        cost, price, forms, dependents, height = self.cost, self.price, self.forms, self._dependents, self.trees.height
        queued = set(stale)
        lowest_first = [height[tree] << _HEIGHT_SHIFT | tree for tree in queued]
        heapify(lowest_first)
        while lowest_first:
            tree = heappop(lowest_first) & _TREE_MASK
            least = math.inf
            for operator, operands in forms[tree].items():
                form_cost = price[operator]
                for operand in operands:
                    form_cost += cost[operand]
                if form_cost <= least:  # A tie goes to the newest subroutine, which may make an older one needless.
                    least, cheapest = form_cost, operator
            if cheapest != self.best[tree][0]:
                self._choose_form(tree, cheapest)
            if least != cost[tree]:
                if tree in self.roots:
                    self.total += self.roots[tree] * (least - cost[tree])
                cost[tree] = least
                for dependent in dependents[tree]:
                    if dependent not in queued:
                        queued.add(dependent)
                        heappush(lowest_first, height[dependent] << _HEIGHT_SHIFT | dependent)
        self.work += len(queued)
        self._update_uses()

    def _choose_form(self, tree: int, operator: Operator) -> None:
        """Writes the tree with another operator, and moves its uses from the old operands to the new ones."""
        old_operator, old_operands = self.best[tree]
        operands = self.forms[tree][operator]
        self.best[tree] = operator, operands
        if not (uses := self.uses.get(tree)):
            return
        del self.sites[old_operator][tree]
        self.sites[operator][tree] = None
        self.changed[tree] = None
        self.weakened[old_operator] = None
        for operand in old_operands:
            self._pending_uses[operand] -= uses
            self.parents[operand].pop(tree, None)
        for operand in operands:
            self._pending_uses[operand] += uses
            self.parents[operand][tree] = None

    def _update_uses(self) -> None:
        """Applies the pending changes to `uses`, and passes each down to the tree's operands."""
        pending, uses, parents, height = self._pending_uses, self.uses, self.parents, self.trees.height
        highest_first = [-(height[tree] << _HEIGHT_SHIFT | tree) for tree in pending if height[tree]]
        heapify(highest_first)
        while highest_first:
            tree = -heappop(highest_first) & _TREE_MASK
            if not (change := pending[tree]):
                continue
            operator, operands = self.best[tree]
            if change < 0:
                self.weakened[operator] = None
            else:
                self.changed[tree] = None
            if new_uses := uses.get(tree, 0) + change:
                uses[tree] = new_uses
                self.sites[operator][tree] = None
            else:
                del uses[tree], self.sites[operator][tree]
            for operand in operands:
                if new_uses:
                    parents[operand][tree] = None
                else:
                    parents[operand].pop(tree, None)
                if height[operand]:
                    if operand not in pending:
                        heappush(highest_first, -(height[operand] << _HEIGHT_SHIFT | operand))
                    pending[operand] += change
        self.work += len(pending)
        pending.clear()
