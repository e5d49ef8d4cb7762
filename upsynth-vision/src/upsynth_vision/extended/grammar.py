"""The productions, and the sketches: one for each number of named shapes, with one alternative or two.

    program     := alternative | either alternative or alternative
    alternative := count, style, scale, a form for each role, a place for each role

The roles are the named shapes, and last "each other shape".
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from attrs import frozen

from upsynth import Choice, Grammar, Repeat, Rule, Sketch
from upsynth_vision.extended.forms import POSES, SCALES, STYLES
from upsynth_vision.extended.places import PLACES

MOST_NAMED = 8
MOST_NAMED_IN_EITHER = 3
MOST_CASTS, MOST_CASTS_IN_ALL = 41_000, 1_000_000
"""Ways to give the roles to one picture's shapes, and the sum over all the pictures."""
MOST_LOOSE_CASTS = 2_000
"""With more ways than this, chance meets most relations somehow, so only the exact ones are offered."""
MOST_EITHER_CASTS = 120
PARTS = ("count", "style", "scale", "form", "place")


@frozen
class Bounds:
    """How many shapes are named, and how many alternatives there are."""

    named: int
    alternatives: int = 1


def sketches(counts: Sequence[int]) -> list[Sketch]:
    """The sketches for pictures with these numbers of shapes."""
    most = max(counts)
    plain, either = [], []
    for named in range(min(most, MOST_NAMED) + 1):
        casts = [math.perm(max(count, named), named) for count in counts]
        if named and (max(casts) > MOST_CASTS or sum(casts) > MOST_CASTS_IN_ALL):
            break
        plain.append(_sketch(Bounds(named), most, max(casts) <= MOST_LOOSE_CASTS))
        if named <= MOST_NAMED_IN_EITHER and max(casts) <= MOST_EITHER_CASTS and len(counts) > 1:
            either.append(_sketch(Bounds(named, 2), most, True))
    return plain + either


@cache
def _sketch(bounds: Bounds, most: int, loose: bool) -> Sketch:
    roles = bounds.named + 1
    parts = [Repeat(part, n, n) for part, n in zip(PARTS, (1, 1, 1, roles, roles), strict=True)]
    either = bounds.alternatives == 2
    grammar = Grammar(
        program=Rule("either", *parts, *parts, bits=3) if either else Rule("always", *parts, bits=math.log2(8 / 7)),
        count=[
            Rule("any-count", bits=2),
            Rule("exactly", Choice(range(1, most + 1), lambda count: math.log2(count + 4)), bits=1),
            Rule("from-to", Choice(combinations(range(1, most + 2), 2)), bits=3),
            Rule("even", bits=4),
            Rule("odd", bits=4),
        ],
        style=[Rule("any-style", bits=2), Rule("style", Choice(STYLES, _favouring("outlines", 3)), bits=0.42)],
        scale=[Rule("any-scale", bits=0.2), Rule("scale", Choice(SCALES), bits=3)],
        form=_forms(bounds.named, loose),
        place=_places(bounds.named, loose),
    )
    name = f"{bounds.named} named" + ", either" * either
    return Sketch(grammar, name=name, bounds=bounds, solver="stepwise")


def _favouring(usual: str, options: int) -> Callable[[str], float]:
    """Half of the chance goes to the usual option."""
    return lambda option: 1 if option == usual else 1 + math.log2(options - 1)


def _forms(named: int, loose: bool) -> list[Rule]:
    if not named:
        return [Rule("new")]
    sizes = ("same", "any", "smaller", "larger") if loose else ("same", "any")
    pose, size = Choice(POSES, _favouring("upright", len(POSES))), Choice(sizes, _favouring("same", len(sizes)))
    rules = [Rule("new", bits=0.74), Rule("copy", Choice(range(named)), pose, size, bits=2.33)]
    comparisons = Choice(("similar", "smaller", "larger", "much smaller", "much larger"))
    return [*rules, Rule("compared", comparisons, Choice(("first", "last")), bits=2.33)] if loose else rules


def _places(named: int, loose: bool) -> list[Rule]:
    # The price does not fall when some relations are left out, so that programs of all sketches compare fairly.
    price = 1.74 + math.log2(len(PLACES))
    rules = [Rule("anywhere", bits=0.52)]
    for name, place in PLACES.items():
        options = range(named - (place.chosen == "pair") - (place.chosen == "any") * place.last)
        if (loose or place.exact) and place.last <= named and (options or not place.chosen):
            rules.append(Rule(name, *[Choice(options)] * bool(place.chosen), bits=price))
    return rules
