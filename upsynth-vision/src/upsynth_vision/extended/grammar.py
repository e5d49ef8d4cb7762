"""The productions, and the sketches: one for each number of named shapes, with one alternative or two.

    program     := count, style and statements, scale, then one alternative or either of two
    alternative := a form for each role, a place for each role

The roles are the named shapes, and last "each other shape".
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from typing import Any

from attrs import frozen

from upsynth import Choice, Grammar, Repeat, Rule, Sketch
from upsynth_vision.extended.forms import POSES, SCALES, STYLES
from upsynth_vision.extended.places import PARTNERS, PLACES
from upsynth_vision.extended.statements.prices import LOOKS, price
from upsynth_vision.extended.survey import Offer, Survey

MOST_NAMED = 8
MOST_NAMED_IN_EITHER = 2
MOST_EITHER_ASSIGNMENTS = 200
"""Over all the pictures, for two alternatives that name more than one shape: a proof must try each split."""
CROWD = 32
"""With more shapes than this, a table of a relation between four of them is too large, and only one is named."""
STATEMENTS = "statements"
"""The name of the sketch that offers every kind of statement."""
STATING_STEP = 1
ANY_STYLE_BITS, STYLE_BITS = 2, 0.42
USUAL = 2 / 3
"""The prior chance of the plainest of several options."""


@frozen
class Bounds:
    """How many shapes are named, and how many alternatives there are.

    A `loose` sketch offers every relation. A `mutual` one lets every shape stand in a relation to some other.
    An `unplaced` one leaves places and sizes to its statements, so that nothing is saved twice.
    """

    named: int
    alternatives: int
    loose: bool
    mutual: bool
    unplaced: bool = False


def sketches(context: Any) -> list[Sketch]:
    """The sketches for the pictures of a survey."""
    counts, offers, limits = Survey.of(context)
    most = max(counts)
    looks = tuple(offer for offer in offers if not any(statement.aspects & ~int(LOOKS) for statement in offer[1]))
    plain, either = [_sketch(Bounds(0, 1, False, False, unplaced=True), min(counts), most, offers)] * bool(offers), []
    for named in range(min(most, MOST_NAMED if most <= CROWD else 1) + 1):
        assignments = [math.perm(count, min(count, named)) for count in counts]
        if named and not limits.allow(assignments):
            break
        loose = limits.are_loose(assignments)
        # Where every shape can be named, names say more.
        mutual = not named and (min(counts) < most or math.factorial(most) > limits.each)
        if (
            loose or min(counts) < most or named != most - 1
        ):  # The next sketch has the same assignments, and can say as much.
            plain.append(_sketch(Bounds(named, 1, loose, mutual), min(counts), most, looks))
        if (
            named <= MOST_NAMED_IN_EITHER
            and (named < 2 or sum(assignments) <= MOST_EITHER_ASSIGNMENTS)
            and len(counts) > 1
        ):
            either.append(_sketch(Bounds(named, 2, loose, mutual), min(counts), most, looks))
    return plain + either


@lru_cache(64)
def _sketch(bounds: Bounds, least: int, most: int, offers: tuple[Offer, ...]) -> Sketch:
    roles = bounds.named + 1
    parts = [Repeat(part, 1, 1) for part in ("count", "style", "scale")]
    parts += [Repeat(part, roles, roles) for part in ("form", "place")] * bounds.alternatives
    either = bounds.alternatives == 2
    grammar = Grammar(
        program=Rule("either", *parts, bits=3) if either else Rule("always", *parts, bits=math.log2(8 / 7)),
        count=[
            Rule("any-count", bits=2),
            Rule("exactly", Choice(range(min(1, least), most + 1), lambda count: math.log2(count + 4)), bits=1),
            Rule("from-to", Choice(combinations(range(1, max(1, most) + 2), 2)), bits=3),
            Rule("even", bits=4),
            Rule("odd", bits=4),
        ],
        style=_styles(offers),
        scale=[Rule("any-scale", bits=1), *[Rule("scale", Choice(SCALES), bits=1)] * (not bounds.unplaced)],
        form=_forms(bounds),
        place=_places(bounds),
    )
    name = STATEMENTS if bounds.unplaced else f"{bounds.named} named" + ", either" * either
    return Sketch(grammar, name=name, bounds=bounds, solver="stepwise", is_mixture=either)


def _favouring(options: Iterable[Any]) -> Choice:
    """The first option is the usual one."""
    usual, *others = options
    if not others:
        return Choice([usual])
    return Choice([usual, *others], lambda option: -math.log2(USUAL if option == usual else (1 - USUAL) / len(others)))


def _styles(offers: tuple[Offer, ...]) -> list[Rule]:
    """One bit says whether there are statements. They are paid for on top of the style."""
    styles = _favouring(STYLES)

    def bits(offer: Offer) -> float:
        style, statements = offer
        return (STYLE_BITS + styles.cost(style) if style else ANY_STYLE_BITS) + sum(map(price, statements))

    rules = [Rule("any-style", bits=1 + ANY_STYLE_BITS), Rule("style", styles, bits=1 + STYLE_BITS)]
    return [*rules, Rule("stating", Choice(offers, bits), bits=1)] if offers else rules


def _forms(bounds: Bounds) -> list[Rule]:
    named, loose = bounds.named, bounds.loose
    if bounds.mutual:
        return [Rule("new", bits=0.42), Rule("paired", _favouring(POSES), _favouring(("same", "any")), bits=2)]
    if not named:
        return [Rule("new")]
    sizes = ("same", "any", "smaller", "larger") if loose else ("same", "any")
    rules = [Rule("new", bits=1), Rule("copy", *map(_favouring, (range(named), POSES, sizes)), bits=2)]
    comparisons = Choice(("similar", "smaller", "larger", "much smaller", "much larger"))
    return [*rules, Rule("compared", comparisons, Choice(("first", "last")), bits=2)] if loose else rules


def _places(bounds: Bounds) -> list[Rule]:
    named = bounds.named
    # A price does not fall when other relations are left out, so that programs of all sketches compare fairly.
    bits = -math.log2((1 - USUAL) / len(PLACES))
    rules = [Rule("anywhere", bits=-math.log2(USUAL))]
    if bounds.unplaced:
        return rules
    if bounds.mutual:  # This takes the share of the relations that need a named shape.
        rules.append(Rule("partnered", Choice(PARTNERS), bits=2))
    for name, place in PLACES.items():
        options = range(named - (place.chosen == "pair") - (place.chosen == "any") * place.last)
        # Any pictures split into two groups that each share a side or a direction, so alternatives get none of those.
        offered = place.exact or (bounds.loose and (bounds.alternatives == 1 or place.common))
        if offered and place.last <= named and (options or not place.chosen):
            rules.append(Rule(name, *[Choice(options)] * bool(place.chosen), bits=bits))
    return rules
