"""A program's output is a list of constraints about a picture, and the shapes that play its roles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from attrs import frozen

from upsynth import Denotation, Model, Sketch, transition
from upsynth_vision.extended.places import PLACES

WHOLE = ("any-count", "exactly", "from-to", "even", "odd", "any-style", "style", "stating", "any-scale", "scale")
"""The rules that speak of the whole picture."""


@frozen(cache_hash=True)
class Constraint:
    """A rule and its options, said of the last of `roles` with reference to the others; or of the whole picture.

    A `mutual` constraint says that every shape stands so to some other, one way round or the other.
    """

    rule: str
    options: tuple[Any, ...] = ()
    roles: tuple[int, ...] = ()
    mutual: bool = False


class Casting(NamedTuple):
    """The hidden input: an assignment of a shape to each named role, and which alternative holds."""

    shapes: tuple[int, ...]
    alternative: int


class Output(NamedTuple):
    casting: Casting
    alternatives: tuple[tuple[Constraint, ...], ...]


@lru_cache(2**14)
def constraint_of(rule: str, role: int, *args: Any) -> Constraint | None:
    """What a rule says of a role. None if it would refer to a role that is not an earlier one."""
    if rule in WHOLE:
        return Constraint(rule, args[0] if rule in ("from-to", "stating") else args)
    if rule in ("paired", "partnered"):
        return Constraint("copy", args, (0, 1), True) if rule == "paired" else Constraint(args[0], (), (0, 1), True)
    options: tuple[Any, ...] = ()
    references: tuple[int, ...] = ()
    if rule == "copy":
        references, options = args[:1], args[1:]
    elif rule == "compared":
        if args[1] == "last" and role == 1:
            return None  # It is the first.
        references, options = (0 if args[1] == "first" else role - 1,), args[:1]
    elif rule in PLACES:
        place = PLACES[rule]
        chosen = (*args, args[0] + 1) if place.chosen == "pair" else args
        references = (*chosen, *range(role - place.last, role))
        if args and args[0] >= role - place.last:
            return None
    return (
        Constraint(rule, options, (*references, role))
        if all(0 <= reference < role for reference in references)
        else None
    )


def denotation(sketch: Sketch) -> Denotation:
    rules = sketch.grammar.rules

    def program(casting: Casting, *parts: Any) -> Output:
        count, style, scale, *said = (part.scan(0) for part in parts)
        pairs = zip(said[::2], said[1::2], strict=True)
        return Output(casting, tuple((*count, *style, *scale, *forms, *places) for forms, places in pairs))

    return {rule: program if rule in ("always", "either") else transition(partial(_step, rule)) for rule in rules}


def stated(constraints: Sequence[Constraint]) -> tuple[str | None, tuple[Any, ...]]:
    """The style, if any, and the statements."""
    options = constraints[1].options
    return options if constraints[1].rule == "stating" else (options[0] if options else None, ())


def output_of(model: Model) -> Output:
    output: Output = model.objective.run(model.program, model.inputs[0])
    return output


def roles(constraints: Sequence[Constraint]) -> list[tuple[Constraint, Constraint]]:
    """Each role's form and place. The last role is every other shape."""
    parts = [constraint for constraint in constraints if constraint.roles]
    return list(zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True))


def _step(rule: str, role: int, *args: Any) -> tuple[int, Constraint] | None:
    constraint = constraint_of(rule, role, *args)
    return None if constraint is None else (role + 1, constraint)
