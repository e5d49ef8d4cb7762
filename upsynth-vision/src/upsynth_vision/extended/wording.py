"""Programs as text, and as one sentence of English."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

from upsynth import Model
from upsynth_vision.extended.denotation import Casting, Constraint, output_of, roles, stated
from upsynth_vision.extended.noise import Evidence
from upsynth_vision.extended.places import PLACES
from upsynth_vision.extended.statements.prices import truth_table_of
from upsynth_vision.extended.statements.templates import words
from upsynth_vision.phrases import listed, shapes
from upsynth_vision.scene import Scene

OTHERS = "each other shape"
POSES = {
    "upright": "",
    "mirrored": "mirrored ",
    "upended": "top-bottom mirrored ",
    "turned": "turned ",
    "reflected": "mirrored and turned ",
}
SIZES = {"same": "", "any": "scaled ", "smaller": "smaller ", "larger": "larger "}
STYLES = {"outlines": "outlined", "filled": "filled", "strokes": "open"}


def show(model: Model) -> str:
    first, *second = output_of(model).alternatives
    heading = _whole(first) + "".join(f", the largest about {x}% of the picture across" for x in first[2].options)
    heading = "\n".join([heading, *map(words, stated(first)[1])])
    if not second:
        return "\n".join([heading, *_lines(first)])
    return "\n".join([heading, "\n  ".join(["either", *_lines(first)]), "\n  ".join(["or", *_lines(second[0])])])


def reading(model: Model) -> str:
    constraints = output_of(model).alternatives[0]
    if not (said := [words(statement) for statement in stated(constraints)[1]]):
        return f"A picture has {arrangement(model)}."
    whole = f"{arrangement(model)}; also," if has_pattern(model) else f"{_whole(constraints)}, and"
    return f"A picture has {whole} {listed(said)}."


def has_pattern(model: Model) -> bool:
    return any(map(_clause, output_of(model).alternatives))


def arrangement(model: Model) -> str:
    """What a picture has, less the statements."""
    alternatives = output_of(model).alternatives
    whole, clauses = _whole(alternatives[0]), list(map(_clause, alternatives))
    if not any(clauses):
        return whole + " in no pattern" * (alternatives[0][0].options not in ((0,), (1,)))
    described = _described(alternatives[0])
    names = [name for name, _, _ in described if len(name) == 1]
    cast = f", {'including ' * (len(names) < len(described))}{listed(names)}" if names else ""
    where = (
        clauses[0] if len(clauses) == 1 else f"either {'; or '.join(c or 'they are in no pattern' for c in clauses)}"
    )
    return f"{whole}{cast}, where {where}"


def parts(model: Model, scene: Scene, casting: Casting) -> list[str]:
    """The name that each shape has in the program, or "" if it has none."""
    described = _described(output_of(model).alternatives[casting.alternative])
    last = described[-1][0] if described else ""
    lone = len(scene.shapes) == len(casting.shapes) + 1 and last == ascii_lowercase[len(casting.shapes)]
    names = dict(zip(casting.shapes, ascii_lowercase, strict=False))
    return [names.get(i, last * lone) for i in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, casting: Casting) -> str:
    """Which alternative holds, and which statements fail."""
    alternatives, evidence = output_of(model).alternatives, Evidence(scene)
    constraints = alternatives[casting.alternative]
    style, statements = stated(constraints)
    off_style = bool(style) and evidence.fails(Constraint("style", (style,)), ())
    failed = [_whole(constraints)] * (evidence.fails(constraints[0], ()) or off_style)
    failed += [words(statement) for statement in statements if truth_table_of(scene).truth(statement) < 0.5]
    for name, *role in _described(constraints):
        failed += [
            f"{name}: {say(c)}"
            for say, c in zip((_form, _place), role, strict=True)
            if evidence.fails(c, casting.shapes)
        ]
    which = [("first alternative", "second alternative")[casting.alternative]] * (len(alternatives) > 1)
    return "; ".join(which + [f"fails '{failure}'" for failure in failed])


def _described(constraints: Sequence[Constraint]) -> list[tuple[str, Constraint, Constraint]]:
    """The roles and their names, less the other shapes if there are none. If there is just one, it has a name too."""
    *named, others = roles(constraints)
    found = [(ascii_lowercase[i], *role) for i, role in enumerate(named)]
    if constraints[0].options and constraints[0].options[-1] <= len(named):
        return found
    if constraints[0].options == (len(named) + 1,):
        return [*found, (ascii_lowercase[len(named)], *others)]
    return [*found, (OTHERS if named else "each shape", *others)]


def _lines(constraints: Sequence[Constraint]) -> list[str]:
    return [f"{name}: {_form(form)}, {_place(place)}" for name, form, place in _described(constraints)]


def _clause(constraints: Sequence[Constraint]) -> str:
    facts = []
    for name, form, place in _described(constraints):
        looks = f"is {'a ' * (form.rule == 'copy')}{_form(form).removeprefix('new, ')}"
        said = [looks] * (form.rule != "new") + [f"lies {_place(place)}"] * (place.rule != "anywhere")
        if said:
            facts.append(f"{name} {' and '.join(said)}")
    return listed(facts, "," if len(facts) == 2 else ";") if facts else ""


def _whole(constraints: Sequence[Constraint]) -> str:
    count, style = constraints[0], stated(constraints)[0]
    kind = f"{STYLES[style]} " if style else ""
    if count.options:
        return shapes(count.options, kind)
    return f"{'any' if count.rule == 'any-count' else 'an ' + count.rule} number of {kind}shapes"


def _names(constraint: Constraint) -> list[str]:
    if constraint.mutual:
        return ["another"]
    return [ascii_lowercase[role] for role in constraint.roles[:-1]]


def _form(constraint: Constraint) -> str:
    if constraint.rule == "copy":
        return f"{SIZES[constraint.options[1]]}{POSES[constraint.options[0]]}copy of {_names(constraint)[0]}"
    if constraint.rule == "compared":
        comparison = "about as large as" if constraint.options[0] == "similar" else f"{constraint.options[0]} than"
        return f"new, {comparison} {_names(constraint)[0]}"
    return "new"


def _place(constraint: Constraint) -> str:
    if constraint.mutual and constraint.rule == "inside":
        return "inside or round another"
    return PLACES[constraint.rule].words.format(*_names(constraint)) if constraint.rule in PLACES else "anywhere"
