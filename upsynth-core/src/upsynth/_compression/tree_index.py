"""A filter that rules out, with array operations, most of the trees that a pattern cannot match.

Trees are hash-consed, so each is an int and equal trees are equal ints. A pattern's *constants* are its subtrees that
have no parameter: `(f (g #0) a)` has the constant `a`. The filter follows the path to a constant in all the trees at
once, and keeps those that have the same int there. A child's *slot* is its index among its parent's children.
"""

from __future__ import annotations

import numpy as np

from upsynth._compression.trees import Pattern, Trees

FEW_TREES = 8
"""This many trees are matched faster one by one than by another pass over the arrays."""
MAX_POSITIONS = 48
"""Constants are tested only below this many of a pattern's nodes, breadth first, since each step down costs a pass."""


class TreeIndex:
    """A set of trees, each with at most `width` children. The children of a member must be members too."""

    def __init__(self, trees: Trees, width: int) -> None:
        self._trees = trees
        self._children = np.zeros((width, 0), np.int32)
        """The child in each slot of each tree."""
        self._is_member = np.zeros(0, bool)

    def add(self, tree: int) -> None:
        if tree >= len(self._is_member):
            more = 2 * len(self._trees.labels) - len(self._is_member)
            self._children = np.pad(self._children, ((0, 0), (0, more)))
            self._is_member = np.pad(self._is_member, (0, more))
        self._is_member[tree] = True
        for slot, child in enumerate(self._trees.children[tree]):
            self._children[slot, tree] = child

    def remove(self, tree: int) -> None:
        self._is_member[tree] = False

    def likely_matches(self, pattern: Pattern) -> list[int]:
        """Returns the members that have the pattern's topmost constants. They include all that it matches."""
        members = np.flatnonzero(self._is_member)
        for position, slot, constant in pattern.constants:
            if position >= MAX_POSITIONS or len(members) <= FEW_TREES:
                break
            path = [*pattern.path_to(position), slot]
            if max(path) >= len(self._children):
                return []
            subtrees = members
            for step in path:
                subtrees = self._children[step].take(subtrees)
            members = members[subtrees == constant]
        return list(members.tolist())
