"""Trees that share their equal parts, and patterns over them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence

_NUMBERED = re.compile(r"[#$](0|[1-9][0-9]*)")


class Trees:
    """A store of trees. A tree is a number: equal trees have the same one, and a child's is below its parent's.

    A label is anything hashable but an int, which is kept for calls. The leaves "#0", "#1" ... are a pattern's
    parameters. The leaves "$0", "$1" ... are de Bruijn indices, bound by "lambda" or "lam" with one child.
    Nothing here recurses, so a tree may be of any depth.
    """

    BINDERS = ("lambda", "lam")

    def __init__(self) -> None:
        self.labels: list[Hashable] = []
        self.children: list[tuple[int, ...]] = []
        self.height: list[int] = []
        self.arity: list[int] = []
        """One more than the highest parameter in the tree."""
        self.free: list[int] = []
        """A bit for each index that the tree does not bind."""
        self.binders: set[int] = set()
        self._patterns: dict[int, Pattern] = {}
        self._numbers: dict[tuple[Hashable, tuple[int, ...]], int] = {}

    def add(self, label: Hashable, children: tuple[int, ...] = ()) -> int:
        tree = self._numbers.get((label, children))
        if tree is None:
            tree = self._numbers[label, children] = self.add_apart(label, children)
        return tree

    def pattern(self, tree: int) -> Pattern:
        if tree not in self._patterns:
            self._patterns[tree] = Pattern(self, tree)
        return self._patterns[tree]

    def add_apart(self, label: Hashable, children: tuple[int, ...]) -> int:
        """A tree with a number of its own, which no other tree contains."""
        tree, height, arity, free = len(self.labels), 0, 0, 0
        for child in children:
            height, arity = max(height, self.height[child] + 1), max(arity, self.arity[child])
            free |= self.free[child]
        if len(children) == 1 and label in self.BINDERS:
            self.binders.add(tree)
            free >>= 1
        elif not children and isinstance(label, str) and _NUMBERED.fullmatch(label):
            arity, free = (int(label[1:]) + 1, 0) if label[0] == "#" else (0, 1 << int(label[1:]))
        self.labels.append(label)
        self.children.append(children)
        self.height.append(height)
        self.arity.append(arity)
        self.free.append(free)
        return tree

    def within(self, roots: Iterable[int]) -> list[int]:
        """The roots and all that they contain, children first."""
        seen = set(roots)
        waiting = list(seen)
        while waiting:
            fresh = set(self.children[waiting.pop()]) - seen
            seen |= fresh
            waiting += fresh
        return sorted(seen)

    def fill(self, pattern: int, arguments: Sequence[int]) -> int:
        """The pattern with its parameters replaced. An argument's free indices are raised, so none is captured."""
        return self.pattern(pattern).fill(arguments)

    def renumber(self, pattern: int) -> int:
        """The pattern with its parameters numbered from the left, so that patterns which match alike are equal."""
        names: dict[int, int] = {}
        return self._rebuild(
            pattern,
            lambda tree, _: self.arity[tree],
            lambda leaf, _: names.setdefault(leaf, self.add(f"#{len(names)}")),
        )

    def shift(self, tree: int, by: int) -> int:
        """The tree with `by` added to each free index."""
        free = self.free
        if not (by and free[tree]):
            return tree
        return self._rebuild(
            tree,
            lambda part, depth: free[part] >> depth,
            lambda leaf, _: self.add(f"${free[leaf].bit_length() - 1 + by}"),
        )

    def _rebuild(self, root: int, changes: Callable[[int, int], int], replace: Callable[[int, int], int]) -> int:
        """Replaces the leaves for which `changes` holds. Both functions get a tree and the binders above it."""
        done: dict[tuple[int, int], int] = {}
        waiting = [(root, 0, False)]
        while waiting:
            tree, depth, ready = waiting.pop()
            children, inner = self.children[tree], depth + (tree in self.binders)
            if ready:
                done[tree, depth] = self.add(self.labels[tree], tuple([done[child, inner] for child in children]))
            elif (tree, depth) in done:
                continue
            elif not changes(tree, depth):
                done[tree, depth] = tree
            elif not children:
                done[tree, depth] = replace(tree, depth)
            else:
                waiting.append((tree, depth, True))
                waiting += [(child, inner, False) for child in reversed(children)]
        return done[root, 0]


class Pattern:
    """A tree with parameters, laid out for matching. Its places are numbered breadth first, from the root's 0."""

    def __init__(self, trees: Trees, tree: int) -> None:
        self._trees = trees
        self.spine: list[tuple[int, Hashable, int, list[tuple[int, int]]]] = []
        """Each place above a parameter: its label, its number of children, and the slots with a fixed tree."""
        self.places, self.parents = [tree], [(0, 0)]
        self._parameters: dict[int, list[tuple[int, int]]] = {}
        depths = [0]
        for place, part in enumerate(self.places):
            children = trees.children[part]
            if children and (trees.arity[part] or not place):
                fixed = [(slot, child) for slot, child in enumerate(children) if not trees.arity[child]]
                self.spine.append((place, trees.labels[part], len(children), fixed))
                self.places += children
                self.parents += [(place, slot) for slot in range(len(children))]
                depths += [depths[place] + (part in trees.binders)] * len(children)
            elif trees.arity[part]:
                self._parameters.setdefault(trees.arity[part] - 1, []).append((place, depths[place]))
        self._parameters = dict(sorted(self._parameters.items()))
        self.fixed = [(place, slot, child) for place, _, _, slots in self.spine for slot, child in slots]

    def fill(self, arguments: Sequence[int]) -> int:
        trees, built = self._trees, list(self.places)
        for number, places in self._parameters.items():
            for place, depth in places:
                built[place] = trees.shift(arguments[number], depth)
        for place, label, count, _ in reversed(self.spine):
            built[place] = trees.add(label, tuple(built[-count:]))
            del built[-count:]
        return built[0]

    def align(self, tree: int) -> list[int] | None:
        """What the tree has at each place; None if it differs from the pattern outside the parameters."""
        labels, children = self._trees.labels, self._trees.children
        found = [tree]
        for place, label, count, fixed in self.spine:
            part = found[place]
            below = children[part]
            if len(below) != count or labels[part] != label:
                return None
            for slot, child in fixed:
                if below[slot] != child:
                    return None
            found += below
        return found

    def match(self, tree: int) -> tuple[int, ...] | None:
        """The arguments with which the pattern is the tree, if there are any."""
        if (found := self.align(tree)) is None:
            return None
        arguments = []
        for places in self._parameters.values():
            first = None
            for place, depth in places:
                argument = found[place]
                if depth and (free := self._trees.free[argument]):
                    if free & ((1 << depth) - 1):  # It needs a binder that a call would leave inside the body.
                        return None
                    argument = self._trees.shift(argument, -depth)
                if first is None:
                    first = argument
                    arguments.append(argument)
                elif first != argument:
                    return None
        return tuple(arguments)
