"""Stroke tracing: turns thin ink into a skeleton graph, and follows the pen through it.

Where lines meet, each goes on along the smoothest way (good continuation).
"""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations, count

import numpy as np
from attrs import define, frozen

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.masks import Mask

TANGENT_REACH = 6
"""In line widths: how much of each line, past a junction, shows which way it runs."""
LONGEST_GRAZE = 14
"""In line widths: the longest stretch over which two lines that graze each other run as one."""
FORK = (0.55, 0.8)
"""The cosines of the widest angles at which the two lines leave such a stretch."""
OVERSHOOT = 0.07
"""A loose end shorter than this share of all the ink is where the pen ran on."""


@frozen(eq=False)
class Stroke:
    """The middle of one line. `meets` has the junctions that it runs through, and `stops` those at which it ends.

    `loose` is the length of its longest free end.
    """

    line: Curve
    closed: bool
    meets: tuple[complex, ...]
    stops: tuple[complex, ...]
    loose: float

    @property
    def crossings(self) -> int:
        return len(self.meets) - len(set(self.meets))

    @property
    def length(self) -> float:
        return curves.open_length(self.line)


@define(eq=False)
class _HalfEdge:
    """An edge of the skeleton, as it leaves a node. Its first `shared` pixels may belong to another line too."""

    line: Curve
    node: complex
    back: _HalfEdge = None  # type: ignore[assignment]
    shared: float = 0.0

    @property
    def length(self) -> float:
        return curves.open_length(self.line)


Graph = dict[complex, list[_HalfEdge]]


def trace(ink: Mask, width: float) -> list[Stroke]:
    """The strokes of a connected component whose line is this wide."""
    from skimage.morphology import skeletonize

    graph = _graph(skeletonize(ink))  # type: ignore[no-untyped-call]
    refuse_crowd(len(graph), per_shape=10)
    total = sum(edge.length for edges in graph.values() for edge in edges) / 2
    _prune(graph, 1.5 * width + 1.5)
    _prune(graph, min(OVERSHOOT * total, 2 * width + 2))
    _contract(graph, width)
    _prune(graph, 6 * width + 2, ends=False)
    onward = {a: b for edges in graph.values() for pair in _pairs(edges, width) for a, b in (pair, pair[::-1])}
    edges = sorted((edge for leaving in graph.values() for edge in leaving), key=lambda edge: edge in onward)
    seen: set[_HalfEdge] = set()
    strokes = []
    for first in (edge for edge in edges if edge not in seen):
        chain = [first]
        while (after := onward.get(chain[-1].back)) and after is not first:
            chain.append(after)
        seen.update(chain, (edge.back for edge in chain))
        ends = () if after else (first.node, chain[-1].back.node)
        strokes.append(
            Stroke(
                np.concatenate([edge.line for edge in chain]),
                closed=bool(after),
                meets=tuple(edge.node for edge in chain[not after :] if len(graph[edge.node]) > 2),
                stops=tuple(node for node in ends if len(graph[node]) > 1),
                loose=max((edge.length for edge in (first, chain[-1].back) if len(graph[edge.node]) == 1), default=0),
            )
        )
    return strokes


def _graph(skeleton: Mask) -> Graph:
    pixels = dict.fromkeys(complex(x, y) for y, x in np.argwhere(skeleton).tolist())
    beside = {
        z: [z + step for step in (1, 1j, -1, -1j) if z + step in pixels]
        + [z + a + b for a in (1, -1) for b in (1j, -1j) if z + a + b in pixels and not {z + a, z + b} & pixels.keys()]
        for z in pixels
    }
    nodes = dict.fromkeys([z for z in pixels if len(beside[z]) != 2] or list(pixels)[:1])
    graph: Graph = defaultdict(list)
    walked = set()
    for path in ([node, first] for node in nodes for first in beside[node]):
        if tuple(path) not in walked:
            while path[-1] not in nodes:
                path.append(next(z for z in beside[path[-1]] if z != path[-2]))
            walked.add((path[-1], path[-2]))
            _link(graph, np.array(path), path[0], path[-1])
    return graph


def _link(graph: Graph, line: Curve, start: complex, end: complex) -> None:
    out, back = _HalfEdge(line, start), _HalfEdge(line[::-1], end)
    out.back, back.back = back, out
    graph[start].append(out)
    graph[end].append(back)


def _unlink(graph: Graph, edge: _HalfEdge) -> None:
    for end in (edge, edge.back):
        graph[end.node].remove(end)
        if not graph[end.node]:
            del graph[end.node]


def _prune(graph: Graph, shortest: float, *, ends: bool = True) -> None:
    """Drops the short spurs and loops that corners and components leave on a skeleton."""
    while True:
        spurs = [
            edge
            for edges in graph.values()
            for edge in edges * (len(edges) > 2)
            if ((ends and len(graph[edge.back.node]) == 1) or edge.back in edges) and edge.length < shortest
        ]
        if not spurs:
            return
        spur = min(spurs, key=lambda edge: edge.length)
        _unlink(graph, spur)
        if len(left := graph[spur.node]) == 2 and left[0].back is not left[1]:
            a, b = left
            _unlink(graph, a)
            _unlink(graph, b)
            _link(graph, np.append(a.back.line, b.line[1:]), a.back.node, b.back.node)


def _contract(graph: Graph, width: float) -> None:
    """Makes one junction of two, where lines that cross or graze run together for a while."""

    def forks(edge: _HalfEdge) -> bool:
        others = [other for other in graph[edge.node] if other is not edge]
        cosines = sorted((-_tangent(other, width) / _tangent(edge, width)).real for other in others)
        return len(others) == 2 and cosines[0] > FORK[0] and cosines[1] > FORK[1]

    def is_bridge(edge: _HalfEdge) -> bool:
        if edge.node == edge.back.node or min(len(graph[edge.node]), len(graph[edge.back.node])) < 3:
            return False
        return edge.length < 2 * width + 2 or (edge.length < LONGEST_GRAZE * width and forks(edge) and forks(edge.back))

    for serial in count():
        bridges = [edge for edges in graph.values() for edge in edges if is_bridge(edge)]
        if not bridges:
            return
        bridge = min(bridges, key=lambda edge: edge.length)
        _unlink(graph, bridge)
        node = complex(-1, serial)  # No pixel has this name.
        for end in (bridge, bridge.back):
            half = np.append(bridge.line[len(bridge.line) // 2], end.line[: len(end.line) // 2][::-1])
            for edge in graph.pop(end.node):
                edge.line, edge.node, edge.shared = np.append(half, edge.line), node, edge.shared + bridge.length / 2
                edge.back.line = edge.line[::-1]
                graph[node].append(edge)


def _stretch(edge: _HalfEdge, width: float) -> Curve:
    """Points along an edge, clear of the junction, which bends the skeleton."""
    along = np.append(0, np.abs(np.diff(edge.line)).cumsum())
    start = min(edge.shared + width, along[-1] / 2)
    points: Curve = np.interp(
        np.linspace(start, min(start + TANGENT_REACH * width, 0.75 * along[-1]), 10), along, edge.line
    )
    return points


def _tangent(edge: _HalfEdge, width: float) -> complex:
    return complex(np.exp(1j * np.angle(_stretch(edge, width)[:7].mean() - edge.line[0])))


def _pairs(edges: list[_HalfEdge], width: float) -> list[tuple[_HalfEdge, _HalfEdge]]:
    """Which edges at a node are one line. Two that are left over are a corner."""
    if len(edges) == 3 and (ring := [(a, b) for a, b in combinations(edges, 2) if a.back is b]):
        return ring
    ways = {edge: _tangent(edge, width) for edge in edges}
    bends = {
        (a, b): curves.circle_fit(np.append(_stretch(a, width), _stretch(b, width)))[2] / width
        + 0.5 * (1 + (ways[a] / ways[b]).real)
        for a, b in combinations(edges, 2)
        if (ways[a] / ways[b]).real < -0.2
    }
    pairs, left = [], list(edges)
    for a, b in sorted(bends, key=bends.__getitem__):
        if a in left and b in left:
            pairs.append((a, b))
            left = [edge for edge in left if edge not in (a, b)]
    return [*pairs, (left[0], left[1])] if len(left) == 2 else pairs
