"""The meaning of a program in the extended grammar: a list of constraints on a picture, for the noise model to score.

A program has a rule each for the number of shapes, their style and their scale. It then has a form rule and a place
rule for each *role*. Roles 0, 1, ... are the shapes that it names a, b, ..., and the last role is "each other shape".
The line `b: copy of a, near a` becomes these two constraints:

    Constraint("copy", options=("upright", "same"), roles=(0, 1))
    Constraint("near", roles=(0, 1))

A program of the form "either ... or ..." has two *alternatives*, each with its own forms and places.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from attrs import frozen

from upsynth import Denotation, Model, Sketch, transition
from upsynth_vision.extended.places import PLACES
from upsynth_vision.extended.statements.statement import Proposition


@frozen(cache_hash=True)
class Constraint:
    """A rule and its options, said of the last of `roles` with reference to the others.

    With no roles, it is about the whole picture. If it is `mutual`, every shape has the relation with some other.
    """

    rule: str
    options: tuple[Any, ...] = ()
    roles: tuple[int, ...] = ()
    mutual: bool = False


class Casting(NamedTuple):
    """A picture's hidden input: the shape that plays each named role, and which alternative holds."""

    shapes: tuple[int, ...]
    alternative: int


class Output(NamedTuple):
    """Each alternative has the count, the style and the scale, then all its forms, then all its places."""

    casting: Casting
    alternatives: tuple[tuple[Constraint, ...], ...]


class Alternative(NamedTuple):
    """The constraints of one alternative, sorted by what they are about. `roles` has each role's form and place."""

    count_rule: Constraint
    style: Constraint
    statements: tuple[Proposition, ...]
    scale: Constraint
    roles: list[tuple[Constraint, Constraint]]

    @classmethod
    def of(cls, constraints: Sequence[Constraint]) -> Alternative:
        count, style, scale, *on_roles = constraints
        forms, places = on_roles[: len(on_roles) // 2], on_roles[len(on_roles) // 2 :]
        return cls(count, *split_style(style), scale, list(zip(forms, places, strict=True)))


def alternatives_of(model: Model) -> list[Alternative]:
    output: Output = model.objective.run(model.program, model.inputs[0])
    return [Alternative.of(constraints) for constraints in output.alternatives]


def stating(statement: Proposition) -> Constraint:
    """Returns the constraint that makes one statement about the whole picture, and allows any style."""
    return Constraint("stating", (None, (statement,)))


def split_style(constraint: Constraint) -> tuple[Constraint, tuple[Proposition, ...]]:
    """Returns the style and the statements of a "stating" constraint. A plain style has no statements."""
    if constraint.rule != "stating":
        return constraint, ()
    style, statements = constraint.options
    return Constraint("style", (style,)) if style else Constraint("any-style"), statements


def denotation(sketch: Sketch) -> Denotation:
    return {rule: _program if rule in ("always", "either") else _meaning(rule) for rule in sketch.grammar.rules}


def _program(casting: Casting, *parts: Any) -> Output:
    """Runs each part, which is a sequence of rules. The state of a sequence is the number of the current role."""
    count, style, scale, *on_roles = (part.scan(0) for part in parts)
    pairs = zip(on_roles[::2], on_roles[1::2], strict=True)
    return Output(casting, tuple((*count, *style, *scale, *forms, *places) for forms, places in pairs))


@cache
def _meaning(rule: str) -> Any:
    return transition(partial(_step, rule))


@lru_cache(2**14)
def _step(rule: str, role: int, *args: Any) -> tuple[int, Constraint] | None:
    """Returns the next role and the rule's constraint, or None if the rule would refer to no earlier role."""
    constraint = _constraint(rule, role, args)
    if constraint is None or not (constraint.mutual or all(0 <= other < role for other in constraint.roles[:-1])):
        return None
    return role + 1, constraint


def _constraint(rule: str, role: int, args: tuple[Any, ...]) -> Constraint | None:
    """Returns what a rule with these arguments says of a role, or None if another rule says it better."""
    if rule in PLACES:
        place = PLACES[rule]
        if args and args[0] >= role - place.previous:
            return None
        chosen = (args[0], args[0] + 1) if place.chosen == "pair" else args
        return Constraint(rule, (), (*chosen, *range(role - place.previous, role), role))
    match rule, args:
        case "new" | "anywhere", _:
            return Constraint(rule, (), (role,))
        case "copy", (original, pose, size):
            return Constraint(rule, (pose, size), (original, role))
        case "compared", (comparison, "first"):
            return Constraint(rule, (comparison,), (0, role))
        case "compared", (comparison, "last"):  # For role 1, the last shape is the first.
            return None if role == 1 else Constraint(rule, (comparison,), (role - 1, role))
        case "paired", _:
            return Constraint("copy", args, (0, 1), mutual=True)
        case "partnered", (relation,):
            return Constraint(relation, (), (0, 1), mutual=True)
    # The other rules are about the whole picture. Two of them hold their options in one tuple.
    return Constraint(rule, args[0] if rule in ("from-to", "stating") else args)
