"""Hash-consed trees with de Bruijn indices, and first-order pattern matching on them.

A pattern is a tree with parameters. `(f #0 #0)` matches `(f a a)` with the argument `a`, and filling it with `b` gives
`(f b b)`. An argument's free indices are shifted when it moves under a lambda or out from under one, so no variable is
ever captured.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

_PARAMETER_OR_INDEX = re.compile(r"[#$](0|[1-9][0-9]*)")


class Trees:
    """A store of hash-consed trees.

    A tree is an int, which indexes the lists `labels`, `children`, `height`, `arity` and `free`. Equal trees have the
    same number, and a child's number is below its parent's.

    A label is anything hashable except an int, which is kept for calls of subroutines. The leaves "#0", "#1" ... are a
    pattern's parameters. The leaves "$0", "$1" ... are de Bruijn indices, bound by a "lambda" or "lam" with one child.
    Nothing here recurses, so a tree may be of any depth.
    """

    BINDERS = ("lambda", "lam")

    def __init__(self) -> None:
        self.labels: list[Hashable] = []
        self.children: list[tuple[int, ...]] = []
        self.height: list[int] = []
        self.arity: list[int] = []
        """One more than the highest parameter in the tree, or 0 if it has none."""
        self.free: list[int] = []
        """The tree's free indices as a bit set: bit i is set if "$i" is free."""
        self.binders: set[int] = set()
        """The trees whose root is a lambda."""
        self._patterns: dict[int, Pattern] = {}
        self._numbers: dict[tuple[Hashable, tuple[int, ...]], int] = {}
        self._shifted: dict[tuple[int, int], int] = {}

    def add(self, label: Hashable, children: tuple[int, ...] = ()) -> int:
        """Returns the tree with this label and these children, which is stored if it is new."""
        tree = self._numbers.get((label, children))
        if tree is None:
            tree = self._numbers[label, children] = self.add_unshared(label, children)
        return tree

    def add_unshared(self, label: Hashable, children: tuple[int, ...]) -> int:
        """Stores a tree under a new number, even if an equal tree exists. `add` never returns that number."""
        tree = len(self.labels)
        height = arity = free = 0
        for child in children:
            height = max(height, self.height[child] + 1)
            arity = max(arity, self.arity[child])
            free |= self.free[child]
        if len(children) == 1 and label in self.BINDERS:
            self.binders.add(tree)
            free >>= 1
        elif not children and isinstance(label, str) and _PARAMETER_OR_INDEX.fullmatch(label):
            if label[0] == "#":
                arity = int(label[1:]) + 1
            else:
                free = 1 << int(label[1:])
        self.labels.append(label)
        self.children.append(children)
        self.height.append(height)
        self.arity.append(arity)
        self.free.append(free)
        return tree

    def pattern(self, tree: int) -> Pattern:
        """Returns a tree with parameters, compiled for matching."""
        if tree not in self._patterns:
            self._patterns[tree] = Pattern(self, tree)
        return self._patterns[tree]

    def within(self, roots: Iterable[int]) -> list[int]:
        """Returns the roots and all their subtrees, children first."""
        seen = set(roots)
        stack = list(seen)
        while stack:
            for child in self.children[stack.pop()]:
                if child not in seen:
                    seen.add(child)
                    stack.append(child)
        return sorted(seen)

    def fill(self, pattern: int, arguments: Sequence[int]) -> int:
        """Returns the pattern with its parameters replaced by the arguments, without capturing their free indices."""
        return self.pattern(pattern).fill(arguments)

    def renumber(self, pattern: int) -> int:
        """Returns the pattern with its parameters numbered from the left, so that equivalent patterns are equal."""
        renamed: dict[int, int] = {}
        return self._replace_leaves(
            pattern,
            affects=lambda tree, lambdas: self.arity[tree],
            replacement=lambda leaf: renamed.setdefault(leaf, self.add(f"#{len(renamed)}")),
        )

    def shift(self, tree: int, by: int) -> int:
        """Returns the tree with `by` added to each free index."""
        free = self.free
        if not (by and free[tree]):
            return tree
        if (tree, by) not in self._shifted:
            self._shifted[tree, by] = self._replace_leaves(
                tree,
                affects=lambda subtree, lambdas: free[subtree] >> lambdas,
                replacement=lambda leaf: self.add(f"${free[leaf].bit_length() - 1 + by}"),
            )
        return self._shifted[tree, by]

    def _replace_leaves(self, root: int, affects: Callable[[int, int], int], replacement: Callable[[int], int]) -> int:
        """Returns the tree with some leaves replaced, from left to right.

        `affects` gets a subtree and the number of lambdas above it, and returns whether it has a leaf to replace.
        """
        rebuilt: dict[tuple[int, int], int] = {}
        stack = [(root, 0, False)]
        while stack:
            tree, lambdas, children_are_done = stack.pop()
            children = self.children[tree]
            inner = lambdas + 1 if tree in self.binders else lambdas
            if children_are_done:
                new_children = tuple([rebuilt[child, inner] for child in children])
                rebuilt[tree, lambdas] = self.add(self.labels[tree], new_children)
            elif (tree, lambdas) in rebuilt:
                continue
            elif not affects(tree, lambdas):
                rebuilt[tree, lambdas] = tree
            elif not children:
                rebuilt[tree, lambdas] = replacement(tree)
            else:
                stack.append((tree, lambdas, True))
                stack += [(child, inner, False) for child in reversed(children)]
        return rebuilt[root, 0]


class _InnerNode(NamedTuple):
    """The root of a pattern, or a node that has a parameter below it."""

    position: int
    label: Hashable
    width: int
    """Its number of children."""
    constants: list[tuple[int, int]]
    """The children that have no parameter in them, each as its slot among the children and its tree."""


class Pattern:
    """A tree with parameters, compiled for matching.

    Its positions are numbered breadth first, and the root's is 0. A subtree with no parameter in it is one position,
    since hash-consing compares it in one step.
    """

    def __init__(self, trees: Trees, tree: int) -> None:
        self._trees = trees
        self.inner_nodes: list[_InnerNode] = []
        self.subtrees = [tree]
        """The pattern's subtree at each position."""
        self._parents = [(0, 0)]
        """For each position, its parent's position and its slot among that parent's children."""
        occurrences: dict[int, list[tuple[int, int]]] = {}
        lambdas = [0]  # The number of lambdas above each position.
        for position, subtree in enumerate(self.subtrees):
            children = trees.children[subtree]
            if children and (trees.arity[subtree] or position == 0):
                constants = [(slot, child) for slot, child in enumerate(children) if not trees.arity[child]]
                self.inner_nodes.append(_InnerNode(position, trees.labels[subtree], len(children), constants))
                self.subtrees += children
                self._parents += [(position, slot) for slot in range(len(children))]
                inner_lambdas = lambdas[position] + 1 if subtree in trees.binders else lambdas[position]
                lambdas += [inner_lambdas] * len(children)
            elif trees.arity[subtree]:
                occurrences.setdefault(trees.arity[subtree] - 1, []).append((position, lambdas[position]))
        self._occurrences = dict(sorted(occurrences.items()))
        """For each parameter, the positions where it occurs, each with the number of lambdas above it."""
        self.constants = [(node.position, slot, child) for node in self.inner_nodes for slot, child in node.constants]
        """For each subtree with no parameter in it: its parent's position, its slot there, and the subtree."""

    def path_to(self, position: int) -> list[int]:
        """Returns the slot of the child to take at each step from the root down to a position."""
        slots = []
        while position:
            position, slot = self._parents[position]
            slots.append(slot)
        return slots[::-1]

    def fill(self, arguments: Sequence[int]) -> int:
        """Returns the tree that results when the arguments replace the parameters."""
        trees, built = self._trees, list(self.subtrees)
        for parameter, occurrences in self._occurrences.items():
            for position, lambdas in occurrences:
                built[position] = trees.shift(arguments[parameter], lambdas)
        # In reverse breadth-first order, a node's children are always the last positions that are left.
        for position, label, width, _ in reversed(self.inner_nodes):
            built[position] = trees.add(label, tuple(built[-width:]))
            del built[-width:]
        return built[0]

    def align(self, tree: int) -> list[int] | None:
        """Returns the tree's subtree at each position, or None if it differs outside the parameters."""
        labels, all_children = self._trees.labels, self._trees.children
        aligned = [tree]
        for position, label, width, constants in self.inner_nodes:
            subtree = aligned[position]
            children = all_children[subtree]
            if len(children) != width or labels[subtree] != label:
                return None
            for slot, constant in constants:
                if children[slot] != constant:
                    return None
            aligned += children
        return aligned

    def match(self, tree: int) -> tuple[int, ...] | None:
        """Returns the arguments with which the pattern equals the tree, or None if there are none."""
        if (aligned := self.align(tree)) is None:
            return None
        arguments = []
        for occurrences in self._occurrences.values():
            first = None
            for position, lambdas in occurrences:
                argument = aligned[position]
                if lambdas and (free := self._trees.free[argument]):
                    if free & ((1 << lambdas) - 1):  # It refers to a lambda that a call would leave inside the body.
                        return None
                    argument = self._trees.shift(argument, -lambdas)
                if first is None:
                    first = argument
                    arguments.append(argument)
                elif first != argument:
                    return None
        return tuple(arguments)
