"""The extended grammar of visual concepts. A program reads like this:

    3 outlined shapes, the largest about 18% of the picture across      its count, style and scale
    every shape is a triangle                                           a statement, chosen along with the style
    a: new, anywhere                                                    a form and a place for each role
    each other shape: copy of a, near a

The *roles* are the named shapes, and last "each other shape". A program may give either of two *alternative* lists of
forms and places. A *sketch* is one bounded grammar for the solver, and there is one for each number of names and of
alternatives. The solver tries every *assignment* of a picture's shapes to the names, so their number bounds the names.
A rule's `bits` are -log2 of its prior probability.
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
from upsynth_vision.extended.statements.prices import APPEARANCE, price
from upsynth_vision.extended.survey import Offer, Survey

MOST_NAMED = 8
MOST_NAMED_IN_EITHER = 2
MOST_EITHER_ASSIGNMENTS = 200
"""Over all the pictures, for two alternatives that name more than one shape: a proof must try each split."""
CROWD = 32
"""With more shapes than this, a table of a relation between four of them is too large, and only one is named."""
STATEMENTS_SKETCH = "statements"
"""The name of the sketch that offers every kind of statement."""
STATING_STEP = 1
"""The position of the style and statements among a program's parts."""
LIKELY_BITS, UNLIKELY_BITS = 0.42, 2
"""The prices of two rules whose probabilities are 3/4 and 1/4."""
USUAL = 2 / 3
"""The prior probability of the plainest of several options."""


@frozen
class Bounds:
    """What one sketch offers."""

    named: int
    alternatives: int
    loose: bool  # It has all relations, including those that chance often meets, such as "left of".
    mutual: bool  # It can say that every shape has a relation to some other, such as "copy of another".
    unplaced: bool = False  # It leaves places and sizes to its statements, so that nothing is saved twice.


def sketches(context: Any) -> list[Sketch]:
    """Returns the sketches for a `Survey` of the pictures, which has their numbers of shapes and good statements."""
    counts, offers, limits = Survey.of(context)
    least, most = min(counts), max(counts)
    single: list[Sketch] = []
    either: list[Sketch] = []
    if offers:
        single.append(_sketch(Bounds(0, 1, loose=False, mutual=False, unplaced=True), least, most, offers))
    on_appearance = tuple(offer for offer in offers if _is_about_appearance(offer))
    can_name_all = least == most and math.factorial(most) <= limits.each
    most_named = min(most, MOST_NAMED if most <= CROWD else 1)
    for named in range(most_named + 1):
        assignments = [math.perm(count, min(count, named)) for count in counts]
        if named and not limits.allow(assignments):
            break
        loose, mutual = limits.are_loose(assignments), named == 0 and not can_name_all
        # Naming all the shapes takes no more assignments than naming all but one, and can say as much.
        is_redundant = not loose and least == most == named + 1
        if not is_redundant:
            single.append(_sketch(Bounds(named, 1, loose, mutual), least, most, on_appearance))
        can_try_splits = named <= 1 or (named <= MOST_NAMED_IN_EITHER and sum(assignments) <= MOST_EITHER_ASSIGNMENTS)
        if can_try_splits and len(counts) > 1:
            either.append(_sketch(Bounds(named, 2, loose, mutual), least, most, on_appearance))
    return single + either


def _is_about_appearance(offer: Offer) -> bool:
    """Returns whether an offer's statements leave places and sizes to the roles."""
    _, statements = offer
    return not any(statement.aspects & ~int(APPEARANCE) for statement in statements)


@lru_cache(64)
def _sketch(bounds: Bounds, least: int, most: int, offers: tuple[Offer, ...]) -> Sketch:
    """Returns a sketch for pictures of `least` to `most` shapes. Each part of its programs is a sequence of steps."""
    roles, is_either = bounds.named + 1, bounds.alternatives == 2
    parts = [Repeat(part, 1, 1) for part in ("count", "style", "scale")]
    parts += [Repeat(part, roles, roles) for part in ("form", "place")] * bounds.alternatives
    any_scale, scale = Rule("any-scale", bits=1), Rule("scale", Choice(SCALES), bits=1)
    grammar = Grammar(
        program=Rule("either", *parts, bits=3) if is_either else Rule("always", *parts, bits=math.log2(8 / 7)),
        count=[
            Rule("any-count", bits=2),
            Rule("exactly", Choice(range(min(1, least), most + 1), lambda count: math.log2(count + 4)), bits=1),
            Rule("from-to", Choice(combinations(range(1, max(1, most) + 2), 2)), bits=3),
            Rule("even", bits=4),
            Rule("odd", bits=4),
        ],
        style=_style_rules(offers),
        scale=[any_scale] if bounds.unplaced else [any_scale, scale],
        form=_form_rules(bounds),
        place=_place_rules(bounds),
    )
    name = f"{bounds.named} named, either" if is_either else f"{bounds.named} named"
    return Sketch(
        grammar,
        name=STATEMENTS_SKETCH if bounds.unplaced else name,
        bounds=bounds,
        solver="stepwise",
        is_mixture=is_either,
    )


def _favouring_first(options: Iterable[Any]) -> Choice:
    """Returns a choice whose first option has the probability `USUAL`. The others share the rest."""
    usual, *others = options
    if not others:
        return Choice([usual])
    return Choice([usual, *others], lambda option: -math.log2(USUAL if option == usual else (1 - USUAL) / len(others)))


def _style_rules(offers: tuple[Offer, ...]) -> list[Rule]:
    """Returns the rules for a style, alone or with statements. One bit says which."""
    styles = _favouring_first(STYLES)

    def bits(offer: Offer) -> float:
        style, statements = offer
        return (LIKELY_BITS + styles.cost(style) if style else UNLIKELY_BITS) + sum(map(price, statements))

    rules = [Rule("any-style", bits=1 + UNLIKELY_BITS), Rule("style", styles, bits=1 + LIKELY_BITS)]
    return [*rules, Rule("stating", Choice(offers, bits), bits=1)] if offers else rules


def _form_rules(bounds: Bounds) -> list[Rule]:
    """Returns the rules for a role's outline, pose and size."""
    poses = _favouring_first(POSES)
    if bounds.mutual:
        paired = Rule("paired", poses, _favouring_first(("same", "any")), bits=UNLIKELY_BITS)
        return [Rule("new", bits=LIKELY_BITS), paired]
    if not bounds.named:
        return [Rule("new")]
    sizes = _favouring_first(("same", "any", "smaller", "larger") if bounds.loose else ("same", "any"))
    rules = [Rule("new", bits=1), Rule("copy", _favouring_first(range(bounds.named)), poses, sizes, bits=2)]
    comparisons = Choice(("similar", "smaller", "larger", "much smaller", "much larger"))
    return [*rules, Rule("compared", comparisons, Choice(("first", "last")), bits=2)] if bounds.loose else rules


def _place_rules(bounds: Bounds) -> list[Rule]:
    """Returns "anywhere", and a rule for each relation that the sketch offers and has enough named shapes for."""
    rules = [Rule("anywhere", bits=-math.log2(USUAL))]
    if bounds.unplaced:
        return rules
    if bounds.mutual:  # This takes the prior share of the relations that need a named shape.
        rules.append(Rule("partnered", Choice(PARTNERS), bits=2))
    # A price does not fall when other relations are left out, so that programs of all sketches compare fairly.
    bits = -math.log2((1 - USUAL) / len(PLACES))
    for name, place in PLACES.items():
        # Any pictures split into two groups that each share a side or a direction, so alternatives get none of those.
        is_offered = place.exact or (bounds.loose and (bounds.alternatives == 1 or place.common))
        if not is_offered or place.previous > bounds.named:
            continue
        if not place.chosen:
            rules.append(Rule(name, bits=bits))
        elif bounds.named > place.previous:
            rules.append(Rule(name, Choice(range(bounds.named - place.previous)), bits=bits))
    return rules
