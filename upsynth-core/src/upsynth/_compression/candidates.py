"""Proposes subroutines by anti-unification: a candidate is what one tree, the *seed*, has in common with some others.

For example, the seed `(f a (g b))` and the tree `(f c (g b))` give the pattern `(f #0 (g b))`.

1. The seed's *peers* are a sample of trees that resemble it. Each use of a peer is one bit of a bit set.
2. The seed and its peers are aligned. That gives, for each node of the seed, the set of peers that agree with it there.
3. Any set of peers then stands for a pattern, their least general generalisation. It fixes the nodes at which they all
   agree, and has parameters below those. Greedy intersection of the sets finds one whose pattern saves much.

Trees are hash-consed ints, and are compared as the `Chart` currently writes them: `chart.best[tree]` is an operator,
which is a label or a subroutine, and its operands. `chart.work` is a deterministic clock, to which each step adds its
rough time.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from random import Random
from typing import NamedTuple

from upsynth._compression.chart import Chart, Operator
from upsynth._compression.tuning import TUNING

PeerSet = int
"""A bit set of uses of the seed and its peers."""
PositionSet = int
"""A bit set of positions in the seed."""
Column = list[tuple[PeerSet, int]]
"""For each peer, its bits and the subtree that it has at one position."""

_NO_OPERANDS = range(0)


def has_two(peers: PeerSet) -> bool:
    """Returns whether the set has at least two members."""
    return bool(peers & (peers - 1))


def find_peers(chart: Chart, seed: int, rng: Random) -> list[int]:
    """Returns the seed and a sample of the trees in use that agree with it along a random path from its root.

    The node at the end of the path is the anchor. The peers are found by climbing from the anchor's other occurrences.
    """
    trees, best = chart.trees, chart.best
    anchor, path = seed, []
    while True:
        operator, operands = best[anchor]
        # A seed in a subroutine's body has parameters, and no peer can agree on one.
        slots = [slot for slot, operand in enumerate(operands) if trees.height[operand] or not trees.arity[operand]]
        if not slots or (chart.price[operator] and rng.random() < TUNING.anchor_stop_chance):
            break
        slot = rng.choice(slots)
        path.append((anchor, slot))
        anchor = operands[slot]
    peers = _sample(chart, list(chart.sites[operator]), anchor, rng) if operands else [anchor]
    for ancestor, slot in reversed(path):
        operator = best[ancestor][0]
        parents = [
            parent
            for peer in peers
            for parent in chart.parents[peer]
            if (form := best[parent])[0] == operator and form[1][slot] == peer
        ]
        peers = _sample(chart, parents, ancestor, rng)
    return peers


def _sample(chart: Chart, peers: list[int], kept: int, rng: Random) -> list[int]:
    """Returns `kept`, which is one of the peers, and a systematic sample of the rest: every nth from a random start."""
    chart.work += 2 + len(peers) // 16
    if len(peers) <= TUNING.max_peers:
        return peers
    step = math.ceil(len(peers) / TUNING.max_peers)
    return list(dict.fromkeys([kept, *peers[rng.randrange(step) :: step]]))


class Agreement(NamedTuple):
    """The positions at which one set of peers agrees with the seed."""

    price: float
    """The price of the nodes at those positions."""
    fixed: PositionSet
    """Those positions and their ancestors, which a pattern that has them must fix."""
    present: PositionSet
    """The root and the operands of the fixed positions. Those that are not fixed themselves become parameters."""
    inlining: float
    """What is saved by inlining the subroutines that only these peers call, and only at those positions."""


_NO_AGREEMENT = Agreement(0.0, 0, 0, 0.0)


class Repetition(NamedTuple):
    """Two positions that can share a parameter, since each of the `peers` has the same subtree at both."""

    peers: PeerSet
    first: int
    second: int


class Alignment:
    """The seed, aligned with its peers. Its nodes are numbered breadth first, as *positions*, and the root's is 0.

    A subtree is *opened* if its operands get positions of their own, which is done only if they may tell some peers
    apart. A pattern must match at least one of the `wanted` peers.
    """

    def __init__(self, chart: Chart, seed: int, peers: Column, wanted: PeerSet) -> None:
        self._chart = chart
        self.subtrees = [seed]
        """The seed's subtree at each position."""
        self.operands: list[range] = []
        """The positions of each position's operands. The range is empty if the subtree was not opened."""
        self.operators: dict[int, Operator] = {}
        """The operator at each position that was opened."""
        self.repeats: list[Repetition] = []
        self._columns = [peers]
        self._parents = [0]
        self._lambdas: list[tuple[int, ...]] = [()]
        """The positions of the lambdas above each position, nearest first."""
        self._agreeing: list[PeerSet] = []
        """The peers that agree with the seed at each position: on its operator if it was opened, or else on all."""
        self._align(wanted)
        if any(self._lambdas):
            self._exclude_captures()
        self.agreements = self._group_positions()
        self.matchable = self._agreeing[0]
        """The peers that any pattern can match."""

    def _align(self, wanted: PeerSet) -> None:
        """Walks down the seed, and finds the peers that agree with it at each position."""
        chart, trees, best = self._chart, self._chart.trees, self._chart.best
        max_positions = TUNING.max_positions
        occurrences: dict[tuple[int, int], list[int]] = {}
        for position, subtree in enumerate(self.subtrees):
            column, depth = self._columns[position], len(self._lambdas[position])
            operator, operands = best[subtree]
            chart.work += 2 + len(column) // 8
            equal = agreeing = 0
            similar = []
            for bits, other in column:
                other_operator, other_operands = best[other]
                if other_operator == operator:
                    agreeing |= bits
                    similar.append((bits, other_operands))
                    if other == subtree:
                        equal |= bits
            # An index means the same thing at two positions only if they are under equally many lambdas.
            earlier = occurrences.setdefault((subtree, depth if trees.free[subtree] else 0), [])
            if earlier:
                self._find_repeats(position, earlier, equal)
            earlier.append(position)
            # A body cannot hold another subroutine's parameter, or an index that is bound outside it.
            can_be_fixed = not (trees.arity[subtree] or trees.free[subtree] >> depth)
            may_differ_below = operands and (agreeing != equal or not can_be_fixed)
            if may_differ_below and agreeing & wanted and has_two(agreeing) and len(self.subtrees) < max_positions:
                self._open(position, similar)
                self._agreeing.append(agreeing)
            else:
                self.operands.append(_NO_OPERANDS)
                self._agreeing.append(equal if can_be_fixed else 0)

    def _open(self, position: int, similar: list[tuple[PeerSet, tuple[int, ...]]]) -> None:
        """Adds a position for each operand. `similar` has the operands of the peers that have the same operator."""
        subtree, lambdas = self.subtrees[position], self._lambdas[position]
        operator, operands = self._chart.best[subtree]
        if subtree in self._chart.trees.binders and not isinstance(operator, int):
            lambdas = (position, *lambdas)
        self.operators[position] = operator
        self.operands.append(range(len(self.subtrees), len(self.subtrees) + len(operands)))
        for slot, operand in enumerate(operands):
            self.subtrees.append(operand)
            self._columns.append([(bits, peer_operands[slot]) for bits, peer_operands in similar])
            self._parents.append(position)
            self._lambdas.append(lambdas)

    def _find_repeats(self, position: int, earlier: list[int], equal: PeerSet) -> None:
        """Records the earlier positions that may share a parameter with this one, where a constant would not do.

        `earlier` are the positions at which the seed has the same subtree, and `equal` are the peers that have it here.
        """
        trees, subtree = self._chart.trees, self.subtrees[position]
        is_constant = not (trees.arity[subtree] or trees.free[subtree])
        for first in earlier[-TUNING.max_repeats :]:
            at_first = dict(self._columns[first])
            repeating = sum([bits for bits, other in self._columns[position] if at_first.get(bits) == other])
            needing_parameter = repeating & ~equal if is_constant else repeating
            if needing_parameter:
                self.repeats.append(Repetition(repeating, first, position))

    def _exclude_captures(self) -> None:
        """Rules out the patterns in which an argument would use a variable that the body binds.

        A peer agrees with the seed on a lambda only if it also agrees on every use of that lambda's variable.
        """
        free, agreeing = self._chart.trees.free, self._agreeing
        for position in reversed(range(len(agreeing))):
            if not (lambdas := self._lambdas[position]):
                continue
            seed_free = free[self.subtrees[position]]
            for bits, other in self._columns[position]:
                if not bits & agreeing[position] and (free_indices := seed_free | free[other]):
                    for index, binder in enumerate(lambdas):
                        if free_indices >> index & 1:
                            agreeing[binder] &= ~bits

    def _group_positions(self) -> dict[PeerSet, Agreement]:
        """Groups the positions by the peers that agree with the seed there and at every ancestor."""
        chart, agreeing = self._chart, self._agreeing
        agreements: dict[PeerSet, Agreement] = {}
        # For each position, the `fixed` and `present` of a pattern that fixes only it and its ancestors.
        fixed_by: list[PositionSet] = []
        present_by: list[PositionSet] = []
        for position, (subtree, operands, parent) in enumerate(
            zip(self.subtrees, self.operands, self._parents, strict=True)
        ):
            peers = agreeing[position] = agreeing[position] & agreeing[parent]
            fixed = (fixed_by[parent] if position else 0) | 1 << position
            operand_positions = (1 << operands.stop) - (1 << operands.start)
            present = (present_by[parent] if position else 1) | operand_positions
            fixed_by.append(fixed)
            present_by.append(present)
            price = chart.price[chart.best[subtree][0]] if operands else chart.cost[subtree]
            # A node that costs nothing, such as a curried application, is fixed only on the way to one that does.
            if (price or position == 0) and has_two(peers):
                group = agreements.get(peers, _NO_AGREEMENT)
                inlining = group.inlining + self._inlining(subtree, peers.bit_count())
                agreements[peers] = Agreement(
                    group.price + price, group.fixed | fixed, group.present | present, inlining
                )
        return agreements

    def _inlining(self, subtree: int, uses: int) -> float:
        """If the subtree calls a subroutine that has only `uses` uses, returns what inlining it into one body saves."""
        chart, prices = self._chart, self._chart.prices
        operator, operands = chart.best[subtree]
        if not isinstance(operator, int) or len(sites := chart.sites[operator]) > uses:
            return 0.0
        if sum([chart.uses[site] for site in sites]) > uses:
            return 0.0
        return prices.subroutine + chart.weight * (chart.price[operator] + len(operands) * prices.parameter)


class Generalisation(NamedTuple):
    """The pattern that a set of peers shares."""

    utility: float
    """An estimate of what it would save as a subroutine."""
    fixed: PositionSet
    repeats: dict[int, int]
    """Maps a parameter's later position to an earlier one."""


_NO_PATTERN = Generalisation(-math.inf, 0, {})


class Candidate:
    """The best pattern that is found for one seed, with at most `arity` parameters.

    `utility` estimates what it would save, and is minus infinity if there is none. `sole_task` maps a tree to the only
    task in which it occurs; the pattern must also match a tree of another task.
    """

    def __init__(self, chart: Chart, seed: int, sole_task: Mapping[int, Hashable], arity: float, rng: Random) -> None:
        self._chart, self._arity = chart, arity
        self._best = _NO_PATTERN
        self._call_price = chart.prices.call(chart.trees.labels[seed])
        if self._call_price == math.inf:
            return
        peers: Column = []
        total_uses = wanted = 0
        task = sole_task.get(seed)
        for peer in find_peers(chart, seed, rng):
            uses = 1 if chart.uses[peer] <= 1 else min(TUNING.max_uses_counted, math.ceil(chart.uses[peer]))
            bits = ((1 << uses) - 1) << total_uses
            peers.append((bits, peer))
            total_uses += uses
            if task is None or sole_task.get(peer) != task:
                wanted |= bits
        if total_uses > 1 and wanted:
            self._alignment = Alignment(chart, seed, peers, wanted)
            self._choose_peers(wanted)

    @property
    def utility(self) -> float:
        return self._best.utility

    def _choose_peers(self, wanted: PeerSet) -> None:
        """Searches for the set of peers whose pattern saves most. It must keep one of the `wanted` peers.

        It starts with all the peers. Each step takes the best intersection with those that agree at some position.
        """
        alignment = self._alignment
        narrowings = {*alignment.agreements, *(repeat.peers for repeat in alignment.repeats)}
        options = {alignment.matchable}
        while options := {peers for peers in options if peers & wanted and has_two(peers)}:
            self._chart.work += 1 + len(options) * len(narrowings) // 16
            patterns = {peers: self._generalise(peers) for peers in options}
            utility, chosen = max((pattern.utility, peers) for peers, pattern in patterns.items())
            if utility > self._best.utility:
                self._best = patterns[chosen]
            options = narrowings = {peers & chosen for peers in narrowings} - {chosen}

    def _generalise(self, peers: PeerSet) -> Generalisation:
        """Returns the least general pattern that matches these peers. Its holes are the positions of its parameters."""
        chart, alignment = self._chart, self._alignment
        body_price, fixed, present = 0.0, 0, 0
        for agreeing, agreement in alignment.agreements.items():
            if agreeing & peers == peers:
                body_price += agreement.price
                fixed |= agreement.fixed
                present |= agreement.present
        holes = present & ~fixed
        saved_per_use = body_price - self._call_price
        repeats: dict[int, int] = {}
        for repeating, first, second in alignment.repeats:
            are_both_holes = holes >> first & 1 and holes >> second & 1
            if are_both_holes and repeating & peers == peers and second not in repeats:
                repeats[second] = first
                saved_per_use += chart.cost[alignment.subtrees[second]]
        if not fixed or holes.bit_count() - len(repeats) > self._arity:
            return Generalisation(-math.inf, fixed, repeats)
        definition = chart.prices.subroutine + chart.weight * (body_price + holes.bit_count() * chart.prices.parameter)
        inlining = alignment.agreements.get(peers, _NO_AGREEMENT).inlining
        utility = peers.bit_count() * saved_per_use - definition + inlining
        # A pattern that is only a call, with a parameter for each argument, is the subroutine itself.
        return Generalisation(utility if saved_per_use > 0 else -math.inf, fixed, repeats)

    def pattern(self) -> int:
        """Returns the pattern as a tree, with its calls expanded and its parameters numbered from the left."""
        trees, alignment = self._chart.trees, self._alignment
        _, fixed, repeats = self._best
        built: dict[int, int] = {}
        positions = [0]  # The first pass lists the pattern's positions, and makes its parameters.
        for position in positions:
            if fixed >> position & 1:
                positions += alignment.operands[position]
            else:
                built[position] = built[repeats[position]] if position in repeats else trees.add(f"#{len(built)}")
        for position in reversed(positions):
            if position in built:
                continue
            if operands := tuple([built[operand] for operand in alignment.operands[position]]):
                operator = alignment.operators[position]
                tree = trees.fill(operator, operands) if isinstance(operator, int) else trees.add(operator, operands)
                built[position] = tree
            else:
                built[position] = alignment.subtrees[position]
        # The seed may be a subroutine's definition, which has a number of its own. `add` finds the shared one.
        return trees.renumber(trees.add(trees.labels[built[0]], trees.children[built[0]]))
