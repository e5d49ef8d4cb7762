"""Programs as text, and as one sentence of English. Whatever is false of some examples says how many."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from upsynth import Model
from upsynth_vision.extended.checking import violations
from upsynth_vision.extended.denotation import Casting, Constraint, output_of, roles, stated
from upsynth_vision.extended.places import PLACES
from upsynth_vision.phrases import exceptions, listed, shapes
from upsynth_vision.scene import Scene

POSES = {
    "upright": "",
    "mirrored": "mirrored ",
    "upended": "top-bottom mirrored ",
    "turned": "turned ",
    "reflected": "mirrored and turned ",
}
SIZES = {"same": "", "any": "scaled ", "smaller": "smaller ", "larger": "larger "}
STYLES = {"outlines": "outlined", "filled": "filled", "strokes": "open"}

Constraints = Sequence[Constraint]
"""One alternative of a program: its count, its style and statements, its scale, and then its forms and places."""


class Phrase(NamedTuple):
    """A line of a program, or a part of one, and the constraints that it states."""

    text: str
    constraints: Constraints

    def violations(self, scene: Scene, assignment: Sequence[int]) -> int:
        return max(violations(constraint, scene, assignment) for constraint in self.constraints)


class Role(NamedTuple):
    name: str
    form: Constraint
    place: Constraint


def show(model: Model) -> str:
    alternatives = output_of(model).alternatives
    examples = [(seen.value, casting) for seen, casting in zip(model.observations, model.inputs, strict=True)]
    lines = [_checked(phrase, examples) for phrase in _picture_lines(alternatives[0])]
    for number, constraints in enumerate(alternatives):
        own = [(scene, casting) for scene, casting in examples if casting.alternative == number]
        role_lines = [_checked(phrase, own) for phrase in _role_lines(constraints)]
        if len(alternatives) > 1:
            role_lines = [("either", "or")[number], *(f"  {line}" for line in role_lines)]
        lines += role_lines
    return "\n".join(lines)


def _checked(phrase: Phrase, examples: Sequence[tuple[Scene, Casting]]) -> str:
    """Returns a line of a program, with the number of examples that it is false of, if any."""
    counts = [phrase.violations(scene, casting.shapes) for scene, casting in examples]
    remark = exceptions(sum(map(bool, counts)), len(examples))
    if remark and phrase.text.startswith("each"):
        remark = f"{remark[:-1]}, for {shapes([sum(counts)])} in all)"
    return phrase.text + remark


def weighted_lines(steps: Sequence[Mapping[Constraint, float]], named: int) -> list[str]:
    """Returns a line for each role of a program whose steps each have some constraints, with their probabilities."""
    parts: dict[int, list[str]] = defaultdict(list)
    for weights in filter(None, steps):
        first = next(iter(weights))
        options = [f"{_constraint_words(constraint)} ({weight:.0%})" for constraint, weight in weights.items()]
        parts[0 if first.mutual else first.roles[-1]].append(" or ".join(options))
    return [f"{_role_name(role, named)}: {'; '.join(parts[role])}" for role in sorted(parts)]


def _constraint_words(constraint: Constraint) -> str:
    return _place(constraint) if constraint.rule in PLACES else _form(constraint).removeprefix("new, ")


def _role_name(role: int, named: int) -> str:
    if role < named:
        return ascii_lowercase[role]
    return "each other shape" if named else "each shape"


def used_roles(constraints: Constraints) -> set[int]:
    """Returns the roles that a program says something about, or refers to."""
    return {role for constraint in constraints if _says_something(constraint) for role in constraint.roles}


def reading(model: Model) -> str:
    """Returns the program as a sentence."""
    alternatives = output_of(model).alternatives
    sentence = arrangement(alternatives)
    if statements := [statement.words for statement in stated(alternatives[0])[1]]:
        opening = f"{sentence}; also," if any(map(_clause, alternatives)) else f"{_count(alternatives[0])}, and"
        sentence = f"{opening} {listed(statements)}"
    failed = sum(
        bool(failures(alternatives[casting.alternative], seen.value, casting.shapes, with_scale=False))
        for seen, casting in zip(model.observations, model.inputs, strict=True)
    )
    return f"A picture has {sentence}{exceptions(failed, len(model.observations))}."


def arrangement(alternatives: Sequence[Constraints]) -> str:
    """Returns what a picture has, less the statements, as the rest of a sentence."""
    first, clauses = alternatives[0], list(map(_clause, alternatives))
    if not any(clauses):
        return _count(first) + " in no pattern" * (first[0].options not in ((0,), (1,)))
    described = _roles(first)
    used = set().union(*map(used_roles, alternatives))
    names = [role.name for number, role in enumerate(described) if len(role.name) == 1 and number in used]
    named = f", {'including ' * (len(names) < len(described))}{listed(names)}" if names else ""
    where = "; or ".join(clause or "they are in no pattern" for clause in clauses)
    return f"{_count(first)}{named}, where {'either ' * (len(clauses) > 1)}{where}"


def parts(model: Model, scene: Scene, casting: Casting) -> list[str]:
    """Returns the name that each shape has in the program, or "" if it has none."""
    return names(output_of(model).alternatives[casting.alternative], scene, casting.shapes)


def names(constraints: Constraints, scene: Scene, assignment: Sequence[int]) -> list[str]:
    """Returns the name that each shape has under an assignment. A single unassigned shape takes the next letter."""
    described = _roles(constraints)
    next_letter = ascii_lowercase[len(assignment)]
    names_the_rest = len(scene.shapes) == len(assignment) + 1 and described and described[-1].name == next_letter
    assigned = dict(zip(assignment, ascii_lowercase, strict=False))
    return [assigned.get(shape, next_letter if names_the_rest else "") for shape in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, casting: Casting) -> str:
    """Returns which alternative a picture follows, and what is false of it."""
    alternatives = output_of(model).alternatives
    which = [("first alternative", "second alternative")[casting.alternative]] * (len(alternatives) > 1)
    failed = failures(alternatives[casting.alternative], scene, casting.shapes)
    return "; ".join(which + [f"fails '{failure}'" for failure in failed])


def failures(constraints: Constraints, scene: Scene, assignment: Sequence[int], with_scale: bool = True) -> list[str]:
    """Returns the parts of a program that are false of a picture."""
    phrases = [Phrase(_count(constraints), (constraints[0], _style(constraints))), *_statement_lines(constraints)]
    if with_scale:
        phrases.append(Phrase(_scale(constraints).removeprefix(", "), [constraints[2]]))
    for name, form, place in _roles(constraints):
        phrases += [Phrase(f"{name}: {_form(form)}", [form]), Phrase(f"{name}: {_place(place)}", [place])]
    return [phrase.text for phrase in phrases if phrase.violations(scene, assignment)]


def _picture_lines(constraints: Constraints) -> list[Phrase]:
    heading = Phrase(_count(constraints) + _scale(constraints), (constraints[0], _style(constraints), constraints[2]))
    return [heading, *_statement_lines(constraints)]


def _statement_lines(constraints: Constraints) -> list[Phrase]:
    statements = stated(constraints)[1]
    return [Phrase(statement.words, [Constraint("stating", (None, (statement,)))]) for statement in statements]


def _role_lines(constraints: Constraints) -> list[Phrase]:
    return [
        Phrase(f"{name}: {_form(form)}, {_place(place)}", (form, place)) for name, form, place in _roles(constraints)
    ]


def _roles(constraints: Constraints) -> list[Role]:
    """Returns the named roles, and then that of the other shapes, if the count leaves any. A single one gets a name."""
    *named, others = roles(constraints)
    found = [Role(ascii_lowercase[i], *role) for i, role in enumerate(named)]
    counts = constraints[0].options
    if counts and counts[-1] <= len(named):
        return found
    if counts == (len(named) + 1,):
        return [*found, Role(ascii_lowercase[len(named)], *others)]
    return [*found, Role(_role_name(len(named), len(named)), *others)]


def _says_something(constraint: Constraint) -> bool:
    return constraint.rule not in ("new", "anywhere")


def _clause(constraints: Constraints) -> str:
    """Returns what a program says of its roles, as a part of a sentence."""
    facts = []
    for name, form, place in _roles(constraints):
        looks = f"is {'a ' * (form.rule == 'copy')}{_form(form).removeprefix('new, ')}"
        said = [looks] * _says_something(form) + [f"lies {_place(place)}"] * _says_something(place)
        if said:
            facts.append(f"{name} {' and '.join(said)}")
    return listed(facts, "," if len(facts) == 2 else ";") if facts else ""


def _style(constraints: Constraints) -> Constraint:
    style = stated(constraints)[0]
    return Constraint("style", (style,)) if style else Constraint("any-style")


def _count(constraints: Constraints) -> str:
    """Returns the number of shapes and their style, such as "2 filled shapes"."""
    count, style = constraints[0], stated(constraints)[0]
    kind = f"{STYLES[style]} " if style else ""
    if count.options:
        return shapes(count.options, kind)
    return f"{'any' if count.rule == 'any-count' else 'an ' + count.rule} number of {kind}shapes"


def _scale(constraints: Constraints) -> str:
    return "".join(f", the largest about {width}% of the picture across" for width in constraints[2].options)


def _referred_names(constraint: Constraint) -> list[str]:
    return ["another"] if constraint.mutual else [ascii_lowercase[role] for role in constraint.roles[:-1]]


def _form(constraint: Constraint) -> str:
    if constraint.rule == "copy":
        pose, size = constraint.options
        return f"{SIZES[size]}{POSES[pose]}copy of {_referred_names(constraint)[0]}"
    if constraint.rule == "compared":
        comparison = "about as large as" if constraint.options[0] == "similar" else f"{constraint.options[0]} than"
        return f"new, {comparison} {_referred_names(constraint)[0]}"
    return "new"


def _place(constraint: Constraint) -> str:
    if constraint.mutual and constraint.rule == "inside":
        return "inside or round another"
    if constraint.rule in PLACES:
        return PLACES[constraint.rule].words.format(*_referred_names(constraint))
    return "anywhere"
