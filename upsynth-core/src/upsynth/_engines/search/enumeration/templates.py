"""Makes the templates of a program's neighbourhood. A *template* is a program with *blanks*, which are filled later.

The templates of `f(x)` include `f(_)`, `g(f(x), _)` and `g(x, _)`. A program is a tree: a tuple of a production's
number, and then an item for each of its parts. A part is a non-terminal (a string), a `Hole` that holds a constant, or
a `Repeat` that holds a sequence of subtrees. A *site* is a place in a tree. A template's *cost* is a whole number on
the scale of bits, by which the search orders its candidates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from attrs import frozen

from upsynth._engines.search.trees import Path, Tree, TreeGrammar, TreeSite, replaced, value_at
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole

OUTERMOST_BLANK_COST = 3
"""The cost of replacing the whole program. That comes late, since whole programs are also enumerated by themselves."""
KEPT_CHILD_COST = 2
"""What it adds to a template's cost that it replaces a rule and keeps only one of its subprograms."""


class Blank(NamedTuple):
    """A place in a template where anything that fills `part` can go. A template numbers its blanks from 0."""

    number: int
    part: Part


@frozen(slots=False, eq=False)
class Template:
    """The program `parent` with `subtree` at `path`. `blanks` has the part of each blank in that subtree.

    `cost` is that of the new rules. `bits` is the description length of the whole program, without the blanks.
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
    """Returns a function that fills the value's blanks, and copies only the tuples above them; None if it has none."""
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


def _blank(part: Part, cost: int = 0) -> _Fragment:
    return _Fragment(Blank(0, part), (part,), cost)


class Templates:
    """Makes the templates in and around the program `parent`, which has `bits`. `rule_costs` is by production."""

    def __init__(self, trees: TreeGrammar, rule_costs: Sequence[int], parent: Tree, bits: float) -> None:
        self._trees, self._costs, self._parent, self._bits = trees, rule_costs, parent, bits

    def neighbourhood(self) -> Iterator[Template]:
        """Yields the templates in which one site is replaced, has a rule put around it, or has its rule changed."""
        sites = [site for site in self._trees.sites(self._parent) if self._has_choice(site.part)]
        for site in sites:
            if isinstance(site.part, Repeat):
                fragments: Iterable[_Fragment] = self._edits(site.part, site.value)
            elif isinstance(site.part, Hole):
                fragments = [_blank(site.part)]
            else:
                fragments = self._changes(site.part, site.value, is_outermost=site is sites[0])
            yield from self._placed(site, fragments)

    def whole_programs(self) -> Iterator[Template]:
        """Yields each rule, with only blanks below it, in place of the parent's outermost choice."""
        site = next((site for site in self._trees.sites(self._parent) if self._has_choice(site.part)), None)
        if site and isinstance(site.part, str):
            yield from self._placed(
                site, (self._applied(number, {}) for number in self._trees.productions_of[site.part])
            )
        elif site:
            yield from self._placed(site, [_blank(site.part)])

    def joins(self, other: Tree) -> Iterator[Template]:
        """Yields each rule, such as a conditional, that takes both programs' versions of a subtree that differs."""
        for site in self._trees.sites(self._parent):
            theirs = value_at(other, site.path) if isinstance(site.part, str) else None
            if theirs is not None and replaced(self._parent, site.path, theirs) == other:
                assert isinstance(site.part, str)
                yield from self._placed(site, self._joined(site.part, site.value, theirs))

    def _has_choice(self, part: Part) -> bool:
        return not isinstance(part, str) or len(self._trees.productions_of[part]) > 1

    def _placed(self, site: TreeSite, fragments: Iterable[_Fragment]) -> Iterator[Template]:
        """Yields the template that each fragment makes when it replaces the site."""
        outside = self._bits - self._trees.part_bits(site.part, site.value)
        for tree, blanks, cost, bits in fragments:
            yield Template(self._parent, site.path, tree, blanks, cost, outside + bits)

    def _kept(self, part: Part, value: Any, cost: int = 0) -> _Fragment:
        """Returns a piece of the parent as a fragment with no blanks."""
        return _Fragment(value, (), cost, self._trees.part_bits(part, value))

    def _applied(self, number: int, given: dict[int, _Fragment]) -> _Fragment:
        """Returns a production with some parts given, by place, and blanks for the rest. Only one may have blanks."""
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
        """Yields each of the symbol's productions that has the `part`, with the fragment there."""
        for number in self._trees.productions_of[symbol]:
            for place, own in enumerate(self._trees.productions[number].parts):
                if own == part:
                    yield self._applied(number, {place: inner})

    def _changes(self, symbol: str, tree: Tree, is_outermost: bool) -> Iterator[_Fragment]:
        """Yields what a subtree such as `f(x, y, z)` may become."""
        production = self._trees.productions[tree[0]]
        whole = self._kept(symbol, tree)
        children = [self._kept(part, value) for part, value in zip(production.parts, tree[1:], strict=True)]
        yield _blank(symbol, OUTERMOST_BLANK_COST if is_outermost else 0)
        yield from self._around(symbol, symbol, whole)  # g(f(x, y, z), _)
        for part, child in zip(production.parts, children, strict=True):  # g(x, _)
            if not isinstance(part, Hole) and len(child.tree) > 1:  # Filling one blank gives the rules around a leaf.
                yield from self._around(symbol, part, child._replace(cost=KEPT_CHILD_COST))
        if len(children) > 2:  # f(x, _, _)
            for opened in combinations(range(len(children)), 2):
                kept = {place: child for place, child in enumerate(children) if place not in opened}
                yield self._applied(tree[0], kept)._replace(cost=KEPT_CHILD_COST)
        if is_outermost and children:  # h(g(f(x, y, z), _), _)
            yield from self._twice_around(symbol, whole)

    def _twice_around(self, symbol: str, inner: _Fragment) -> Iterator[_Fragment]:
        """Puts two rules around a fragment at once, since the first alone may not help, or may have another type."""
        parts = (
            part for number in self._trees.productions_of[symbol] for part in self._trees.productions[number].parts
        )
        for middle in dict.fromkeys(part for part in parts if isinstance(part, str)):
            for fragment in self._around(middle, symbol, inner):
                yield from self._around(symbol, middle, fragment)

    def _edits(self, repeat: Repeat, items: Tree) -> Iterator[_Fragment]:
        """Yields the sequence with a blank item inserted, or with some neighbouring items put inside a new one."""
        kept = self._kept(repeat, items)
        for place in range(len(items) + 1) if len(items) < repeat.longest else ():
            yield kept._replace(tree=(*items[:place], Blank(0, repeat.item), *items[place:]), blanks=(repeat.item,))
        for start, end in combinations(range(len(items) + 1), 2):
            if len(items) - (end - start) + 1 >= repeat.shortest:
                for group in self._around(repeat.item, repeat, self._kept(repeat, items[start:end])):
                    outside = kept.bits - self._trees.part_bits(repeat, items[start:end]) + repeat.bits
                    yield group._replace(tree=(*items[:start], group.tree, *items[end:]), bits=group.bits + outside)

    def _joined(self, symbol: str, ours: Tree, theirs: Tree) -> Iterator[_Fragment]:
        """Yields each production that has two places for the symbol, with the two subtrees there in either order."""
        pair = self._kept(symbol, ours), self._kept(symbol, theirs)
        for number in self._trees.productions_of[symbol]:
            places = [place for place, part in enumerate(self._trees.productions[number].parts) if part == symbol]
            for first, second in combinations(places, 2):
                yield self._applied(number, {first: pair[0], second: pair[1]})
                yield self._applied(number, {first: pair[1], second: pair[0]})
