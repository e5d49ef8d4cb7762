"""Lists the neighbours of a program that makes random choices, simplest change first.

A program is a tree, written as the tuple (rule number, *children). Each child fills a *part* of the rule: a
non-terminal (*symbol*), a `Hole` for a constant or a `Repeat` for a sequence. A *template* is the program with some
*blanks*, such as `f(_)` or `g(f(x), _)` for `f(x)`. A neighbour is a template with each blank filled by a constant, a
small subprogram, or a copy of a subtree of the program itself.

The small subprograms are enumerated bottom up. One is left out if it gives the same distributions as a cheaper one when
both are put into a few fixed programs, the *contexts*.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush, nlargest
from itertools import islice
from operator import itemgetter
from random import Random
from typing import Any

from attrs import define, evolve, field

from upsynth._engines.search.enumeration.templates import Blank, Template, Templates
from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.trees import Path, Tree, TreeGrammar, TreeSite, hashable, replaced
from upsynth._engines.search.values import Hints, nearby_values, ranked_constants
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole, Text

Priced = list[tuple[float, Any]]
"""Values with their costs, cheapest first. A cost orders the search, and need not be the value's bits."""


@define
class Fillings:
    """The small subprograms that have been listed for one search, by part and height, and each symbol's contexts."""

    small: dict[tuple[Part, int], Priced] = field(factory=dict)
    contexts: dict[str, list[tuple[Tree, Path]]] = field(factory=dict)


class Neighbours:
    """Lists neighbours in one grammar.

    `hints` has constants from the data, such as its common substrings (`pieces`). `behaviours` returns a digest of each
    of some whole programs' distributions.
    """

    def __init__(
        self, trees: TreeGrammar, hints: Hints, behaviours: Callable[[Sequence[Tree]], list[bytes]], known: Fillings
    ) -> None:
        self._trees, self.hints, self._behaviours, self._known = trees, hints, behaviours, known
        self._rule_costs = [round(production.bits) for production in trees.productions]

    def of(self, allowed: TreeGrammar, tree: Tree, skipped: int) -> Iterator[Tree]:
        """Yields a program's neighbours after the first `skipped`. The templates use only the `allowed` rules."""
        sites = self._trees.sites(tree)
        templates = self._templates(allowed, tree)
        # A text may hold a character that a new subtree should produce: "ab" may have to become concat("a", _).
        texts = [site for site in sites if isinstance(site.part, Text) and len(site.value) > max(1, site.part.shortest)]
        for path, _, text in texts:
            for trimmed in text[1:], text[:-1]:
                others = self._templates(allowed, replaced(tree, path, trimmed))
                templates += [
                    evolve(other, cost=other.cost + TUNING.trim_cost) for other in others if _wraps(other, path[:-1])
                ]
        fillings = {
            part: self._fillings(part, [site.value for site in sites if site.part == part])
            for part in dict.fromkeys(part for template in templates for part in template.blanks)
        }
        forms = [(_cost(template), [fillings[part] for part in template.blanks]) for template in templates]
        for _, number, values in islice(_cheapest_combinations(forms), skipped, None):
            yield templates[number].fill(values)

    def _templates(self, allowed: TreeGrammar, tree: Tree) -> list[Template]:
        """Returns the program's templates, without those that only change a hole's value."""
        templates = Templates(allowed, self._rule_costs, tree, allowed.bits(tree)).neighbourhood()
        return [template for template in templates if not _replaces_a_hole(template)]

    def constants_near(self, hole: Hole, value: Any, rng: Random) -> list[Any]:
        """Returns other values for a hole. A text loses a character, or gains one at either end."""
        if not isinstance(hole, Text):
            return list(map(hashable, nearby_values(hole, value, self.hints, rng)))
        characters = [piece for piece in self.hints.pieces(hole) if len(piece) == 1]
        texts = [value[:place] + value[place + 1 :] for place in range(len(value))]
        texts += [text for character in characters for text in (value + character, character + value)]
        return [text for text in dict.fromkeys(texts) if hole.cost(text) < math.inf]

    def _fillings(self, part: Part, own: Sequence[Any]) -> Priced:
        """Returns the small fillings of a part together with the program's `own`, at costs that grow with their rank.

        A copy pays for the choice of which subtree to copy. It may have one leaf changed, and then also pays for which
        leaf, and for half of the new leaf's cost.
        """
        copies: Priced = [(0.0, value) for value in own]
        if isinstance(part, str):
            copies += [variant for tree in own for variant in self._variants(tree)]
        copies = [(cost + TUNING.copy_cost + math.log2(len(own)), value) for cost, value in copies]
        priced = sorted([*self._small(part, TUNING.filling_height), *copies], key=itemgetter(0))
        return _priced_by_rank(list(dict.fromkeys(value for _, value in priced)), TUNING.rank_cost)

    def _variants(self, tree: Tree) -> Priced:
        """Returns the subprogram with each likely value in place of each of its constants and variables."""
        leaves = [site for site in self._trees.sites(tree)[1:] if _is_leaf(site)]
        return [
            (cost / 2 + math.log2(len(leaves)), replaced(tree, leaf.path, value))
            for leaf in leaves
            for cost, value in self._small(leaf.part, 1)[: TUNING.varied_constants]
        ]

    def _small(self, part: Part, height: int) -> Priced:
        """Returns the cheapest fillings of a part in which rules nest at most `height` deep."""
        if (part, height) not in self._known.small:
            if isinstance(part, Hole):
                found = self._constants(part)
            elif isinstance(part, Repeat):
                items = self._small(part.item, height)
                found = [(cost, (item,) * max(1, part.shortest)) for cost, item in items]
            else:
                found = self._distinct(part, self._combined(part, height)) if height else []
            self._known.small[part, height] = found
        return self._known.small[part, height]

    def _combined(self, symbol: str, height: int) -> Priced:
        """Returns the cheapest applications of the symbol's rules to small fillings of their parts."""
        numbers = self._trees.productions_of[symbol]
        productions = [self._trees.productions[number] for number in numbers]
        forms = [(rule.bits, [self._small(part, height - 1) for part in rule.parts]) for rule in productions]
        combinations = islice(_cheapest_combinations(forms), TUNING.fillings)
        return [(cost, (numbers[index], *values)) for cost, index, values in combinations]

    def _distinct(self, symbol: str, subprograms: Priced) -> Priced:
        """Returns the first of the subprograms with each behaviour."""
        if symbol not in self._known.contexts:
            self._known.contexts[symbol] = self._telling_contexts(symbol)
        subtrees = [subtree for _, subtree in subprograms]
        columns = [self._behaviours_in(context, subtrees) for context in self._known.contexts[symbol]]
        keys: Iterable[Any] = zip(*columns, strict=True) if columns else subtrees
        firsts: dict[Any, tuple[float, Any]] = {}
        for key, priced in zip(keys, subprograms, strict=True):
            firsts.setdefault(key, priced)
        return list(firsts.values())

    def _behaviours_in(self, context: tuple[Tree, Path], subtrees: Sequence[Tree]) -> list[bytes]:
        """Returns the digest of the context, which is a program and a place in it, with each subtree at that place."""
        return self._behaviours([replaced(*context, subtree) for subtree in subtrees])

    def _telling_contexts(self, symbol: str) -> list[tuple[Tree, Path]]:
        """Returns the places in some random programs at which random subprograms differ most."""
        mutator, trees = Mutator(self._trees, self.hints, Random(0)), self._trees
        programs = [mutator.grown(trees.start, 2) for _ in range(TUNING.context_programs)]
        places = [(tree, site.path) for tree in programs for site in trees.sites(tree) if site.part == symbol]
        probes = [mutator.grown(symbol, 2) for _ in range(TUNING.context_probes)]

        def distinctions(place: tuple[Tree, Path]) -> int:
            return len(set(self._behaviours_in(place, probes)))

        return nlargest(TUNING.contexts, places[: TUNING.context_places], key=distinctions)

    def _constants(self, hole: Hole) -> Priced:
        """Returns the values to try in a hole."""
        if isinstance(hole, Text):
            return _priced_by_rank(self.hints.pieces(hole), TUNING.piece_rank_cost)
        priced = [(float(cost), hashable(value)) for value, cost in ranked_constants(hole, self.hints)]
        return sorted(priced, key=itemgetter(0))[: TUNING.fillings]


def _cost(template: Template) -> float:
    return max(template.cost, TUNING.least_change_cost) + TUNING.blank_cost * len(template.blanks)


def _is_leaf(site: TreeSite) -> bool:
    """Whether the site has a hole's value, or a rule with no parts."""
    return isinstance(site.part, Hole) or (isinstance(site.part, str) and len(site.value) == 1)


def _wraps(template: Template, path: Path) -> bool:
    """Whether the template puts a rule with at least one blank at the path, such as concat("a", _) for "a"."""
    return template.path == path and type(template.subtree) is not Blank and bool(template.blanks)


def _replaces_a_hole(template: Template) -> bool:
    return type(template.subtree) is Blank and isinstance(template.subtree.part, Hole)


def _priced_by_rank(values: Sequence[Any], rank_cost: float) -> Priced:
    return [(rank_cost * math.log2(rank), value) for rank, value in enumerate(values, 1)]


def _cheapest_combinations(forms: Sequence[tuple[float, list[Priced]]]) -> Iterator[tuple[float, int, list[Any]]]:
    """Yields every way to fill each form, by rising cost: the cost, the form's number, and a value for each blank.

    A form is its own cost, and the options for each of its blanks. This is a best-first search: after a combination
    come those in which one blank has its next option.
    """
    heap = [
        (cost + sum(options[0][0] for options in blanks), number, (0,) * len(blanks), 0)
        for number, (cost, blanks) in enumerate(forms)
        if all(blanks)
    ]
    heapify(heap)
    while heap:
        cost, number, ranks, first_free = heappop(heap)
        blanks = forms[number][1]
        yield cost, number, [options[rank][1] for options, rank in zip(blanks, ranks, strict=True)]
        for place in range(first_free, len(ranks)):  # Earlier places stay, so that each combination comes once.
            if (rank := ranks[place] + 1) < len(options := blanks[place]):
                dearer = cost + options[rank][0] - options[rank - 1][0]
                heappush(heap, (dearer, number, (*ranks[:place], rank, *ranks[place + 1 :]), place))
