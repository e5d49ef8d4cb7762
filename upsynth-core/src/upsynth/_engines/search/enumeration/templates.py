"""Templates: programs with blanks, which the bank's entries fill. Together they are a program's neighbourhood."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import Any, NamedTuple

from attrs import frozen

from upsynth._engines.search.trees import Path, Tree, TreeGrammar, TreeSite, replaced
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole

OUTERMOST_BLANK_COST = 3
"""Whole programs are enumerated once for all parents. A neighbourhood needs them only as branches, so later."""
KEPT_CHILD_COST = 2
"""What it adds to a template's cost that it replaces a rule and keeps only one of its subprograms."""


class Blank(NamedTuple):
    """The place of a template's blank with this number, which stands for any entry for the part."""

    number: int
    part: Part


@frozen(slots=False, eq=False)
class Template:
    """`parent` with `subtree` at `path`. The subtree has the `blanks`.

    `cost` is what the new rules add to a candidate's place in the order of enumeration. `bits` is the length of the
    whole program without the blanks.
    """

    parent: Tree
    path: Path
    subtree: Any
    blanks: tuple[Part, ...]
    cost: int
    bits: float

    @cached_property
    def tree(self) -> Tree:
        return replaced(self.parent, self.path, self.subtree)  # type: ignore[no-any-return]

    @cached_property
    def fill(self) -> Callable[[Sequence[Any]], Tree]:
        """A function from a tree or a value for each blank to the program."""
        return _filler(self.tree) or (lambda fillings: self.tree)


def has_blank(value: Any) -> bool:
    return type(value) is Blank or (type(value) is tuple and any(map(has_blank, value)))


def _filler(value: Any) -> Callable[[Sequence[Any]], Any] | None:
    """None if the value has no blank."""
    if type(value) is Blank:
        return lambda fillings: fillings[value.number]
    if type(value) is not tuple:
        return None
    fillers = [(place, filler) for place, item in enumerate(value) if (filler := _filler(item))]

    def fill(fillings: Sequence[Any]) -> Any:
        items = list(value)
        for place, filler in fillers:
            items[place] = filler(fillings)
        return tuple(items)

    return fill if fillers else None


class _Fragment(NamedTuple):
    """A subtree under construction, with its blanks so far, and the cost and bits of the rest of it."""

    tree: Any
    blanks: tuple[Part, ...] = ()
    cost: int = 0
    bits: float = 0.0


class Templates:
    """Makes the templates in and around one program."""

    def __init__(self, trees: TreeGrammar, rule_costs: Sequence[int], parent: Tree, bits: float) -> None:
        self._trees, self._costs, self._parent, self._bits = trees, rule_costs, parent, bits

    def neighbourhood(self) -> Iterator[Template]:
        """Every place is replaced, has a rule put around it, or has its own rule changed."""
        sites = [site for site in self._trees.sites(self._parent) if self._has_choice(site.part)]
        for site in sites:
            if isinstance(site.part, Repeat):
                fragments = self._edits(site.part, site.value)
            elif isinstance(site.part, Hole):
                fragments = iter([_Fragment(Blank(0, site.part), (site.part,))])
            else:
                fragments = self._changes(site.part, site.value, is_outermost=site is sites[0])
            yield from self._placed(site, fragments)

    def whole_programs(self) -> Iterator[Template]:
        """Each rule with only blanks below it, in place of the whole program."""
        for site in islice((site for site in self._trees.sites(self._parent) if self._has_choice(site.part)), 1):
            if isinstance(site.part, str):
                yield from self._placed(site, (self._applied(number, {}) for number in self._trees.of[site.part]))
            else:
                yield from self._placed(site, iter([_Fragment(Blank(0, site.part), (site.part,))]))

    def joins(self, other: Tree) -> Iterator[Template]:
        """Every rule that takes both programs' versions of a subtree in which they differ, such as a conditional."""
        for site in self._trees.sites(self._parent):
            theirs = _at(other, site.path) if isinstance(site.part, str) else None
            if theirs is not None and replaced(self._parent, site.path, theirs) == other:
                assert isinstance(site.part, str)
                yield from self._placed(site, self._joined(site.part, site.value, theirs))

    def _has_choice(self, part: Part) -> bool:
        return not isinstance(part, str) or len(self._trees.of[part]) > 1

    def _placed(self, site: TreeSite, fragments: Iterator[_Fragment]) -> Iterator[Template]:
        outside = self._bits - self._trees.part_bits(site.part, site.value)
        for tree, blanks, cost, bits in fragments:
            yield Template(self._parent, site.path, tree, blanks, cost, outside + bits)

    def _kept(self, part: Part, value: Any, cost: int = 0) -> _Fragment:
        return _Fragment(value, (), cost, self._trees.part_bits(part, value))

    def _applied(self, number: int, given: dict[int, _Fragment]) -> _Fragment:
        """A production with some of its parts given, of which at most one has blanks. The others become blanks."""
        production = self._trees.productions[number]
        blanks = [blank for fragment in given.values() for blank in fragment.blanks]
        parts = []
        for place, part in enumerate(production.parts):
            parts.append(given[place].tree if place in given else Blank(len(blanks), part))
            if place not in given:
                blanks.append(part)
        cost = self._costs[number] + sum(fragment.cost for fragment in given.values())
        bits = production.bits + sum(fragment.bits for fragment in given.values())
        return _Fragment((number, *parts), tuple(blanks), cost, bits)

    def _around(self, symbol: str, part: Part, inner: _Fragment) -> Iterator[_Fragment]:
        """Each of the symbol's productions that can hold the fragment."""
        for number in self._trees.of[symbol]:
            for place, own in enumerate(self._trees.productions[number].parts):
                if own == part:
                    yield self._applied(number, {place: inner})

    def _changes(self, symbol: str, tree: Tree, is_outermost: bool) -> Iterator[_Fragment]:
        production = self._trees.productions[tree[0]]
        children = [self._kept(part, value) for part, value in zip(production.parts, tree[1:], strict=True)]
        yield _Fragment(Blank(0, symbol), (symbol,), OUTERMOST_BLANK_COST * is_outermost)
        yield from self._around(symbol, symbol, whole := self._kept(symbol, tree))
        for part, child in zip(production.parts, children, strict=True):
            if not isinstance(part, Hole) and len(child.tree) > 1:  # The bank has the rules around a leaf already.
                yield from self._around(symbol, part, child._replace(cost=KEPT_CHILD_COST))
        for opened in combinations(range(len(children)), 2) if len(children) > 2 else ():
            kept = {place: child for place, child in enumerate(children) if place not in opened}
            yield self._applied(tree[0], kept)._replace(cost=KEPT_CHILD_COST)
        if is_outermost and len(tree) > 1:
            yield from self._twice_around(symbol, whole)

    def _twice_around(self, symbol: str, inner: _Fragment) -> Iterator[_Fragment]:
        """Two rules at once, since the first alone may not help, or may have another type."""
        parts = (part for number in self._trees.of[symbol] for part in self._trees.productions[number].parts)
        for middle in dict.fromkeys(part for part in parts if isinstance(part, str)):
            for fragment in self._around(middle, symbol, inner):
                yield from self._around(symbol, middle, fragment)

    def _edits(self, repeat: Repeat, items: Tree) -> Iterator[_Fragment]:
        """An item is inserted, or some neighbouring items are put inside a new one."""
        kept = self._kept(repeat, items)
        for place in range(len(items) + 1) if len(items) < repeat.longest else ():
            yield kept._replace(tree=(*items[:place], Blank(0, repeat.item), *items[place:]), blanks=(repeat.item,))
        for start, end in combinations(range(len(items) + 1), 2):
            if len(items) - (end - start) + 1 >= repeat.shortest:
                for group in self._around(repeat.item, repeat, self._kept(repeat, items[start:end])):
                    outside = kept.bits - self._trees.part_bits(repeat, items[start:end]) + repeat.bits
                    yield group._replace(tree=(*items[:start], group.tree, *items[end:]), bits=group.bits + outside)

    def _joined(self, symbol: str, ours: Tree, theirs: Tree) -> Iterator[_Fragment]:
        pair = self._kept(symbol, ours), self._kept(symbol, theirs)
        for number in self._trees.of[symbol]:
            places = [place for place, part in enumerate(self._trees.productions[number].parts) if part == symbol]
            for first, second in combinations(places, 2):
                yield self._applied(number, {first: pair[0], second: pair[1]})
                yield self._applied(number, {first: pair[1], second: pair[0]})


def _at(tree: Any, path: Path) -> Any:
    """What the tree has at the path; None if it has no such place."""
    for place in path:
        if type(tree) is not tuple or place >= len(tree):
            return None
        tree = tree[place]
    return tree
