"""Stroke tracing: turns thin ink into a skeleton graph, and follows the pen through it.

The ink is thinned to one pixel. The graph's nodes are that skeleton's ends and junctions, named by their places as
complex numbers, x + iy. Its edges are the lines between them, each stored as two opposite half-edges. Short spurs are
pruned, and junctions that lie close together are merged. At each junction, the edges are then paired so that each line
goes on the smoothest way (good continuation). `width` is the pen's, in pixels.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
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
STRAIGHT_ON_COSINE = -0.2
"""Two edges may be one line only if the cosine between them, as they leave their junction, is under this."""


@frozen(eq=False)
class Stroke:
    """The centre line of one movement of the pen."""

    line: Curve
    closed: bool
    passes: tuple[complex, ...]  # The junctions that it runs through. One where it crosses itself is there twice.
    ends_at: tuple[complex, ...]  # The junctions at which it stops.
    free_end: float  # The length of its longest edge that ends on bare paper.

    @property
    def crossings(self) -> int:
        return len(self.passes) - len(set(self.passes))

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
"""The half-edges that leave each node."""


def trace(ink: Mask, width: float) -> list[Stroke]:
    """Returns the strokes of a connected component of ink."""
    graph = _simplified_graph(ink, width)
    continuation = {}
    for leaving in graph.values():
        for a, b in _pair_edges(leaving, width):
            continuation[a], continuation[b] = b, a
    # Edges that continue no other come first, so that an open stroke is followed from its end.
    edges = sorted((edge for leaving in graph.values() for edge in leaving), key=lambda edge: edge in continuation)
    seen: set[_HalfEdge] = set()
    strokes = []
    for first in edges:
        if first not in seen:
            chain = [first]
            while (following := continuation.get(chain[-1].back)) and following is not first:
                chain.append(following)
            seen.update(chain, (edge.back for edge in chain))
            strokes.append(_stroke(graph, chain, closed=following is first))
    return strokes


def _stroke(graph: Graph, chain: list[_HalfEdge], *, closed: bool) -> Stroke:
    """Returns the stroke that follows these half-edges in turn."""
    passed, ends = (chain, []) if closed else (chain[1:], [chain[0], chain[-1].back])
    return Stroke(
        np.concatenate([edge.line for edge in chain]),
        closed,
        passes=tuple(edge.node for edge in passed if len(graph[edge.node]) > 2),
        ends_at=tuple(edge.node for edge in ends if len(graph[edge.node]) > 1),
        free_end=max((edge.length for edge in ends if len(graph[edge.node]) == 1), default=0),
    )


def _simplified_graph(ink: Mask, width: float) -> Graph:
    """Returns the skeleton's graph, without the artefacts of thinning."""
    from skimage.morphology import skeletonize

    graph = _graph(skeletonize(ink))  # type: ignore[no-untyped-call]
    refuse_crowd(len(graph), per_shape=10)
    total_length = sum(edge.length for edges in graph.values() for edge in edges) / 2
    _prune(graph, 1.5 * width + 1.5)  # Thinning leaves spurs at corners.
    _prune(graph, min(OVERSHOOT * total_length, 2 * width + 2))
    _merge_junctions(graph, width)
    _prune(graph, 6 * width + 2, loops_only=True)  # Merging leaves small loops.
    return graph


def _graph(skeleton: Mask) -> Graph:
    """Returns the graph of a skeleton, by walking from each node along its pixels to the next."""
    pixels = dict.fromkeys(complex(x, y) for y, x in np.argwhere(skeleton).tolist())
    neighbours = {pixel: _neighbours(pixel, pixels) for pixel in pixels}
    # A plain ring has no end or junction, so any one pixel serves as its node.
    nodes = dict.fromkeys([pixel for pixel in pixels if len(neighbours[pixel]) != 2] or list(pixels)[:1])
    graph: Graph = defaultdict(list)
    walked_back = set()
    for path in ([node, first] for node in nodes for first in neighbours[node]):
        if tuple(path) not in walked_back:
            while path[-1] not in nodes:
                path.append(next(pixel for pixel in neighbours[path[-1]] if pixel != path[-2]))
            walked_back.add((path[-1], path[-2]))
            _link(graph, np.array(path), path[0], path[-1])
    return graph


def _neighbours(pixel: complex, pixels: Container[complex]) -> list[complex]:
    """Returns the adjacent pixels. A diagonal one counts only if two straight steps do not also reach it."""
    found = [pixel + step for step in (1, 1j, -1, -1j) if pixel + step in pixels]
    for across, down in ((1, 1j), (1, -1j), (-1, 1j), (-1, -1j)):
        if pixel + across + down in pixels and pixel + across not in pixels and pixel + down not in pixels:
            found.append(pixel + across + down)
    return found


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


def _prune(graph: Graph, shortest: float, *, loops_only: bool = False) -> None:
    """Removes the short spurs and loops at junctions, shortest first."""

    def is_removable(edge: _HalfEdge) -> bool:
        is_loop, is_spur = edge.back.node == edge.node, len(graph[edge.back.node]) == 1
        return (is_loop or (is_spur and not loops_only)) and edge.length < shortest

    while removable := [edge for edges in graph.values() if len(edges) > 2 for edge in edges if is_removable(edge)]:
        removed = min(removable, key=lambda edge: edge.length)
        _unlink(graph, removed)
        left = graph[removed.node]
        if len(left) == 2 and left[0].back is not left[1]:  # The node is no longer a junction, so join its two edges.
            a, b = left
            _unlink(graph, a)
            _unlink(graph, b)
            _link(graph, np.append(a.back.line, b.line[1:]), a.back.node, b.back.node)


def _merge_junctions(graph: Graph, width: float) -> None:
    """Contracts each *bridge*: an edge between two junctions, along which lines that cross or graze run as one."""
    for serial in count():
        bridges = [edge for edges in graph.values() for edge in edges if _is_bridge(graph, edge, width)]
        if not bridges:
            return
        bridge = min(bridges, key=lambda edge: edge.length)
        _unlink(graph, bridge)
        node = complex(-1, serial)  # No pixel has this name.
        for end in (bridge, bridge.back):
            from_middle = np.append(bridge.line[len(bridge.line) // 2], end.line[: len(end.line) // 2][::-1])
            for edge in graph.pop(end.node):
                edge.line, edge.node = np.append(from_middle, edge.line), node
                edge.shared += bridge.length / 2
                edge.back.line = edge.line[::-1]
                graph[node].append(edge)


def _is_bridge(graph: Graph, edge: _HalfEdge, width: float) -> bool:
    """Returns whether an edge between two junctions is very short, or fairly short with a narrow fork at each end."""

    def starts_at_fork(half: _HalfEdge) -> bool:
        others = [other for other in graph[half.node] if other is not half]
        cosines = sorted((-_tangent(other, width) / _tangent(half, width)).real for other in others)
        return len(others) == 2 and cosines[0] > FORK[0] and cosines[1] > FORK[1]

    if edge.node == edge.back.node or min(len(graph[edge.node]), len(graph[edge.back.node])) < 3:
        return False
    if edge.length < 2 * width + 2:
        return True
    return edge.length < LONGEST_GRAZE * width and starts_at_fork(edge) and starts_at_fork(edge.back)


def _points_near_start(edge: _HalfEdge, width: float) -> Curve:
    """Returns ten points along the first part of an edge, clear of the junction, which bends the skeleton."""
    along = np.append(0, np.abs(np.diff(edge.line)).cumsum())
    start = min(edge.shared + width, along[-1] / 2)
    stop = min(start + TANGENT_REACH * width, 0.75 * along[-1])
    points: Curve = np.interp(np.linspace(start, stop, 10), along, edge.line)
    return points


def _tangent(edge: _HalfEdge, width: float) -> complex:
    """Returns the unit vector along which an edge leaves its node."""
    return complex(np.exp(1j * np.angle(_points_near_start(edge, width)[:7].mean() - edge.line[0])))


def _pair_edges(edges: list[_HalfEdge], width: float) -> list[tuple[_HalfEdge, _HalfEdge]]:
    """Returns the pairs of edges at a node that are one line, greedily, by how well they fit one arc and align."""
    if len(edges) == 3 and (ring := [(a, b) for a, b in combinations(edges, 2) if a.back is b]):
        return ring  # A ring with a tail stays a ring.
    tangents = {edge: _tangent(edge, width) for edge in edges}
    costs = {}
    for a, b in combinations(edges, 2):
        if (cosine := (tangents[a] / tangents[b]).real) < STRAIGHT_ON_COSINE:
            _, _, arc_error = curves.circle_fit(np.append(_points_near_start(a, width), _points_near_start(b, width)))
            costs[a, b] = arc_error / width + (1 + cosine) / 2
    pairs, unpaired = [], list(edges)
    for a, b in sorted(costs, key=costs.__getitem__):
        if a in unpaired and b in unpaired:
            pairs.append((a, b))
            unpaired = [edge for edge in unpaired if edge not in (a, b)]
    return [*pairs, (unpaired[0], unpaired[1])] if len(unpaired) == 2 else pairs  # The last two meet at a corner.
