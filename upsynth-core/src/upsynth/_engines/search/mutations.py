"""Makes random programs, and changes them with the mutation operators of genetic programming.

A program is a tree: a tuple of a production's number, and then an item for each of its parts. A part is a non-terminal
(a string), a `Hole` that holds a constant, or a `Repeat` that holds a sequence of subtrees. A *site* is a place in a
tree, with its path, its part and its value. A subtree gets subtree, point, insertion or hoist mutation, a hole gets a
nearby value, and a sequence is edited. A child may be deeper or longer than the sketch allows, and then has infinite
bits.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, product
from random import Random
from typing import Any

from attrs import frozen

from upsynth._engines.search.trees import Tree, TreeGrammar, TreeSite, hashable, replaced
from upsynth._engines.search.values import FEW, Hints, draw, nearby_values
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole, Integer, Real, Text


@frozen
class MutationTuning:
    """The constants of mutation. A chance is the probability of the event that it names."""

    # Growing a random subtree.
    growth_factors: tuple[float, ...] = (0.0, 0.15, 0.5, 0.9)
    """For each size from 0 to 3, the factor on a production's weight for each further rule that it needs below it."""
    most_further_rules: int = 4
    most_rule_bits: float = 12.0
    """A production counts as needing at most so many further rules, and so many bits, so that all are tried."""
    crossover_chance: float = 0.2
    """That a new subtree is copied from the parent or from another good program."""
    borrowed_number_chance: float = 0.5
    """That a new real number starts at one from the parent's hidden inputs."""
    same_size_chance: float = 0.7
    """That a non-terminal's only rule passes its size on to its parts. At 1, one that nests might never end."""

    # Choosing a site. An ordinary subtree has a weight of 1.
    hole_weight: float = 0.7
    only_rule_weight: float = 0.1
    """For a subtree whose non-terminal has only one rule."""
    second_change_chance: float = 0.15
    """That a child gets a second change, for each unit of boldness."""

    # Changing a subtree or a hole.
    exchange_chance: float = 0.05
    """That two subtrees, or two rules, are exchanged."""
    shuffle_chance: float = 0.2
    """That a point mutation also reorders the parts."""
    shift_chance: float = 0.15
    """That a whole number is changed in every use of some rule at once."""
    nearby_chance: float = 0.6
    """That a hole gets a value near its old one, and not a random one."""
    unit_step_chance: float = 0.4
    """That a whole number instead moves by 1."""

    # Editing a sequence.
    random_start_chance: float = 0.7
    """That a slice starts at a random item, and not at the first."""
    copy_chance: float = 0.2
    """That a moved slice also stays where it was."""
    delete_chance: float = 0.3
    """That it is not put back."""
    keep_tail_chance: float = 0.7
    """That the items after a newly grouped slice are kept."""
    most_variations: int = 4
    """The most changes to a copied item."""

    simplest_rules: int = 8
    """A subtree is simplified to at most so many of the rules that have no parts."""


MUTATION_TUNING = MutationTuning()
LARGEST_SIZE = len(MUTATION_TUNING.growth_factors) - 1


class Mutator:
    """Makes random programs, and random changes to a program. `hints` suggests constants from the data."""

    def __init__(self, trees: TreeGrammar, hints: Hints, rng: Random) -> None:
        self._trees, self._hints, self._rng = trees, hints, rng
        self._weights, self._wrappers = cache(self._cumulative_weights), cache(self._wrappers_of)
        self._donated: dict[Part, list[Any]] = {}
        self._donated_numbers: Sequence[float] = ()
        self._boldness = 0

    def borrow_from(self, sites: Sequence[TreeSite], numbers: Sequence[float] = ()) -> None:
        """Lets later children copy the subtrees at these sites, and start real holes at these numbers."""
        self._donated, self._donated_numbers = {}, numbers
        for site in sites:
            if isinstance(site.part, str):
                self._donated.setdefault(site.part, []).append(site.value)

    def grown(self, part: Part, size: int) -> Any:
        """Returns something random to fill a part. A `size` of 0 gives one of the smallest, and 3 the largest."""
        rng, tuning = self._rng, MUTATION_TUNING
        if isinstance(part, Hole):
            if isinstance(part, Real) and self._donated_numbers and rng.random() < tuning.borrowed_number_chance:
                return min(part.high, max(part.low, rng.choice(self._donated_numbers)))
            return hashable(draw(part, self._hints, rng))
        if isinstance(part, Repeat):
            more = int(rng.expovariate(1.0) * size / 2) if self._trees.productions_of[part.item] else 0
            count = min(part.longest, part.shortest + more)
            return tuple(self.grown(part.item, size) for _ in range(count))
        if part in self._donated and rng.random() < tuning.crossover_chance:
            return rng.choice(self._donated[part])
        options = self._trees.productions_of[part]
        (number,) = rng.choices(options, cum_weights=self._weights(part, tuning.growth_factors[size]))
        keeps_size = len(options) == 1 and rng.random() < tuning.same_size_chance
        child_size = size if keeps_size else max(0, size - rng.randint(1, 2))
        return number, *(self.grown(child, child_size) for child in self._trees.productions[number].parts)

    def _cumulative_weights(self, symbol: str, growth_factor: float) -> list[float]:
        """Weights each production by the square root of its probability, so that unlikely rules are tried too."""
        trees, weights = self._trees, []
        for number in trees.productions_of[symbol]:
            production = trees.productions[number]
            further_rules = 1 + sum(map(trees.smallest, production.parts)) - trees.smallest(symbol)
            weight = 2 ** (-min(production.bits, MUTATION_TUNING.most_rule_bits) / 2)
            weights.append(weight * growth_factor ** min(further_rules, MUTATION_TUNING.most_further_rules))
        return list(accumulate(weights))

    def child(self, tree: Tree, sites: Sequence[TreeSite], boldness: int = 0) -> Tree:
        """Returns the tree with a random change at one of the sites. A `boldness` of 1 or 2 makes it larger."""
        self._boldness = boldness
        weights, changed = [self._site_weight(site) for site in sites], None
        while changed is None:
            (site,) = self._rng.choices(sites, weights)
            changed = self._changed(tree, sites, site)
        if self._rng.random() < MUTATION_TUNING.second_change_chance * boldness:
            return self.child(changed, self._trees.sites(changed))
        return changed

    def _site_weight(self, site: TreeSite) -> float:
        if isinstance(site.part, Repeat):  # A longer sequence has more ways to be edited.
            return len(site.value) + 2
        if isinstance(site.part, str):
            return 1.0 if len(self._trees.productions_of[site.part]) > 1 else MUTATION_TUNING.only_rule_weight
        return MUTATION_TUNING.hole_weight

    def _changed(self, tree: Tree, sites: Sequence[TreeSite], site: TreeSite) -> Tree | None:
        """Applies a random operator at the site. Returns None if the one that was drawn does not apply there."""
        operators: Sequence[Callable[[Any, Any], Any]]  # One that is listed twice is twice as likely.
        if isinstance(site.part, Hole):
            return self._with_hole_changed(tree, site, site.part)
        if isinstance(site.part, Repeat):
            operators = [*[self._inserted] * 4, self._varied, self._moved, *[self._grouped] * 2, self._spliced]
        elif self._rng.random() < MUTATION_TUNING.exchange_chance:
            return self._exchanged(tree, sites, site)
        else:
            operators = [*[self._regrown] * 2, *[self._relabelled] * 2, *[self._wrapped] * 4, self._hoisted]
        value = self._rng.choice(operators)(site.part, site.value)
        return None if value is None else replaced(tree, site.path, value)

    def _with_hole_changed(self, tree: Tree, site: TreeSite, hole: Hole) -> Tree:
        rng, tuning = self._rng, MUTATION_TUNING
        if isinstance(hole, Integer) and rng.random() < tuning.shift_chance:
            return rng.choice(list(self.shifts(tree)))
        options = nearby_values(hole, site.value, self._hints, rng) if rng.random() < tuning.nearby_chance else ()
        if isinstance(hole, Integer) and rng.random() < tuning.unit_step_chance:
            options = [site.value - 1, site.value + 1]
        value = hashable(rng.choice(options)) if options else self.grown(hole, 0)
        return replaced(tree, site.path, value)  # type: ignore[no-any-return]

    # Operators on a subtree

    def _regrown(self, symbol: str, tree: Tree) -> Any:
        """Subtree mutation: returns a new random subtree."""
        return self.grown(symbol, min(LARGEST_SIZE, self._rng.randint(1, 2) + self._boldness))

    def _relabelled(self, symbol: str, tree: Tree) -> Tree:
        """Point mutation: returns another rule, with as many of the old parts as fit it."""
        productions, rng = self._trees.productions, self._rng
        number = rng.choice(self._trees.productions_of[symbol])
        unused = list(zip(productions[tree[0]].parts, tree[1:], strict=True))
        if number == tree[0] or rng.random() < MUTATION_TUNING.shuffle_chance:
            rng.shuffle(unused)
        values = []
        for part in productions[number].parts:
            place = next((place for place, (old_part, _) in enumerate(unused) if old_part == part), None)
            values.append(self.grown(part, 1) if place is None else unused.pop(place)[1])
        return number, *values

    def _wrapped(self, symbol: str, *subtrees: Tree) -> Tree | None:
        """Insertion mutation: returns a new rule around one subtree, or around several if it has a `Repeat`."""
        productions, options = self._trees.productions, self._wrappers(symbol)
        if len(subtrees) != 1:
            options = [(number, place) for number, place in options if productions[number].parts[place] != symbol]
        if not options:
            return None
        number, kept_place = self._rng.choice(options)
        parts = productions[number].parts
        kept = subtrees[0] if parts[kept_place] == symbol else subtrees
        size = min(LARGEST_SIZE, self._rng.randint(0, 1) + self._boldness)
        return number, *(kept if place == kept_place else self.grown(part, size) for place, part in enumerate(parts))

    def _wrappers_of(self, symbol: str) -> list[tuple[int, int]]:
        """Returns each of the symbol's productions that can hold the symbol, with the place where it can."""
        return [
            (number, place)
            for number in self._trees.productions_of[symbol]
            for place, part in enumerate(self._trees.productions[number].parts)
            if part == symbol or (isinstance(part, Repeat) and part.item == symbol)
        ]

    def _hoisted(self, symbol: str, tree: Tree) -> Any:
        """Hoist mutation: returns one of the subtree's own subtrees."""
        inner = self._descendants(symbol, tree)
        return self._rng.choice(inner) if inner else None

    def _descendants(self, symbol: str, tree: Tree) -> list[Tree]:
        return [site.value for site in self._trees.sites(tree)[1:] if site.part == symbol]

    def _exchanged(self, tree: Tree, sites: Sequence[TreeSite], site: TreeSite) -> Tree:
        """Swaps the subtree with another; or else swaps its rule, throughout, with one that has the same parts."""
        productions, peers = self._trees.productions, [other for other in sites if other.part == site.part]
        if self._rng.random() < 0.5:
            other = self._rng.choice(peers)
            shared = min(len(site.path), len(other.path))
            if site.path[:shared] != other.path[:shared]:  # Neither holds the other.
                return replaced(replaced(tree, site.path, other.value), other.path, site.value)  # type: ignore[no-any-return]
        own = site.value[0]
        rivals = self._trees.productions_of[productions[own].symbol]
        rival = self._rng.choice([number for number in rivals if productions[number].parts == productions[own].parts])
        swapped = {own: rival, rival: own}
        for peer in peers:
            if peer.value[0] in swapped:
                tree = replaced(tree, (*peer.path, 0), swapped[peer.value[0]])
        return tree

    # Operators on a sequence

    def _slice(self, items: Tree) -> tuple[int, int]:
        """Returns the start and the end of a random slice, which is empty only if the sequence is."""
        start = self._rng.randrange(len(items) or 1) if self._rng.random() < MUTATION_TUNING.random_start_chance else 0
        return start, self._rng.randint(min(start + 1, len(items)), len(items))

    def _inserted(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Adds one or two new items. In a full sequence, they replace an old one."""
        if not self._trees.productions_of[repeat.item]:
            return None
        place = self._rng.randint(0, len(items))
        new = [self.grown(repeat.item, LARGEST_SIZE) for _ in range(self._rng.choice((1, 1, 1, 2)))]
        end = place + 1 if len(items) >= repeat.longest else place
        return *items[:place], *new, *items[end:]

    def _varied(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Adds a copy of an item, with a few changes."""
        if not 0 < len(items) < repeat.longest:
            return None
        place = self._rng.randrange(len(items))
        copy = items[place]
        for _ in range(self._rng.randint(1, MUTATION_TUNING.most_variations)):
            sites = self._trees.sites(copy)
            copy = self._changed(copy, sites, self._rng.choice(sites[1:] or sites)) or copy
        return *items[: place + 1], copy, *items[place + 1 :]

    def _moved(self, repeat: Repeat, items: Tree) -> Tree:
        """Moves, copies or deletes some neighbouring items."""
        start, end = self._slice(items)
        rest = items if self._rng.random() < MUTATION_TUNING.copy_chance else items[:start] + items[end:]
        place = self._rng.randint(0, len(rest))
        if self._rng.random() < MUTATION_TUNING.delete_chance:
            return rest
        return rest[:place] + items[start:end] + rest[place:]

    def _grouped(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Puts some neighbouring items inside a new one, such as a loop."""
        start, end = self._slice(items)
        group = self._wrapped(repeat.item, *items[start:end]) if items else None
        if group is None:
            return None
        tail = items[end:] if self._rng.random() < MUTATION_TUNING.keep_tail_chance else ()
        return *items[:start], group, *tail

    def _spliced(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Moves the edge of an item that holds a sequence, such as a loop with a body. Any other item is deleted."""
        place, _ = self._slice(items)
        if not items:
            return None
        before, item, after = items[:place], items[place], items[place + 1 :]
        bodies = [site for site in self._trees.sites(item) if site.part == repeat]
        if not bodies:
            return before + after
        path, _, body = self._rng.choice(bodies)
        match self._rng.randrange(4):
            case 0:  # The body replaces the item.
                return *before, *body, *after
            case 1:  # The next item moves into the body.
                return *before, replaced(item, path, body + after[:1]), *after[1:]
            case 2 if before:  # The previous item does.
                return *before[:-1], replaced(item, path, before[-1:] + body), *after
            case _:  # The body's last item moves out.
                return *before, replaced(item, path, body[:-1]), *body[-1:], *after

    # Systematic changes

    def shifts(self, tree: Tree) -> Iterator[Tree]:
        """Yields the tree with one rule's whole number moved by 1 in all its uses. A new input may make up for it."""
        sites = self._trees.sites(tree)
        production_at = {site.path: site.value[0] for site in sites if isinstance(site.part, str)}
        uses = defaultdict(list)
        for site in sites:
            if isinstance(site.part, Integer):
                uses[production_at[site.path[:-1]], site.path[-1]].append(site)
        for alike, step in product(uses.values(), (-1, 1)):
            shifted = tree
            for site in alike:
                shifted = replaced(shifted, site.path, site.value + step)
            yield shifted

    def simplifications(self, tree: Tree) -> Iterator[Tree]:
        """Yields every way to leave one thing out of the tree."""
        for path, part, value in self._trees.sites(tree):
            yield from (replaced(tree, path, simpler) for simpler in self._simpler_values(part, value))

    def _simpler_values(self, part: Part, value: Any) -> Iterator[Any]:
        if isinstance(part, Repeat):  # An item is deleted, or is replaced by the sequence that it holds.
            for place, item in enumerate(value):
                bodies = [site.value for site in self._trees.sites(item) if site.part == part]
                yield from (value[:place] + kept + value[place + 1 :] for kept in [(), *bodies[:1]])
        elif isinstance(part, Text):
            yield from (value[1:], value[:-1])
        elif isinstance(part, str) and len(value) > 1:
            yield from self._descendants(part, value)
            bare = [
                (number,) for number in self._trees.productions_of[part] if not self._trees.productions[number].parts
            ]
            yield from bare[: MUTATION_TUNING.simplest_rules]

    def retunings(self, tree: Tree) -> list[Iterator[Tree]]:
        """Returns, for each hole and for each subtree with no subtree of its own, the trees with other values there."""
        sites = self._trees.sites(tree)
        holes = [site for site in sites if isinstance(site.part, Hole) and not isinstance(site.part, Real)]
        leaves = [site for site in sites if isinstance(site.part, str) and self._is_leaf(site.value[0])]
        return [
            *(self._other_values(tree, site) for site in holes),
            *(self._other_leaves(tree, site) for site in leaves),
        ]

    def _is_leaf(self, number: int) -> bool:
        return all(isinstance(part, Hole) for part in self._trees.productions[number].parts)

    def _other_values(self, tree: Tree, site: TreeSite) -> Iterator[Tree]:
        assert isinstance(site.part, Hole)
        for value in nearby_values(site.part, site.value, self._hints, self._rng, thorough=True):
            yield replaced(tree, site.path, hashable(value))

    def _other_leaves(self, tree: Tree, site: TreeSite) -> Iterator[Tree]:
        """Tries each other leaf rule, with all the values of its holes if they are few, and otherwise with one."""
        assert isinstance(site.part, str)
        for number in self._trees.productions_of[site.part]:
            if self._is_leaf(number) and number != site.value[0]:
                holes: Any = self._trees.productions[number].parts
                are_few = math.prod(hole.count() for hole in holes) <= FEW
                options = [hole.values() if are_few else [self.grown(hole, 0)] for hole in holes]
                yield from (replaced(tree, site.path, (number, *map(hashable, values))) for values in product(*options))
