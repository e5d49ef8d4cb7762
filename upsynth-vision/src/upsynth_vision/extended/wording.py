"""Programs as text, and as one sentence of English."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

from upsynth import Model
from upsynth_vision.extended.denotation import Casting, Claim, output_of, roles
from upsynth_vision.extended.noise import evidence_of
from upsynth_vision.extended.places import PLACES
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
    blocks = [_lines(claims) for claims in output_of(model).alternatives]
    if len(blocks) == 1:
        return "\n".join(blocks[0])
    return "\n".join("\n  ".join([word, *lines]) for word, lines in zip(("either", "or"), blocks, strict=True))


def reading(model: Model) -> str:
    clauses = [_clause(claims) for claims in output_of(model).alternatives]
    return f"A picture has {clauses[0]}." if len(clauses) == 1 else f"A picture has either {'; or '.join(clauses)}."


def parts(model: Model, scene: Scene, casting: Casting) -> list[str]:
    """The name that each shape has in the program, or "" if it has none."""
    last = _described(output_of(model).alternatives[casting.alternative])[-1][0]
    lone = len(scene.shapes) == len(casting.shapes) + 1 and last == ascii_lowercase[len(casting.shapes)]
    names = dict(zip(casting.shapes, ascii_lowercase, strict=False))
    return [names.get(i, last * lone) for i in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, casting: Casting) -> str:
    """Which alternative holds, and which statements fail."""
    alternatives, evidence = output_of(model).alternatives, evidence_of(scene)
    claims = alternatives[casting.alternative]
    failed = [_whole(claims)] * (evidence.fails(claims[0], ()) or evidence.fails(claims[1], ()))
    for name, *role in _described(claims):
        failed += [
            f"{name}: {say(c)}"
            for say, c in zip((_form, _place), role, strict=True)
            if evidence.fails(c, casting.shapes)
        ]
    which = [("first alternative", "second alternative")[casting.alternative]] * (len(alternatives) > 1)
    return "; ".join(which + [f"fails '{each}'" for each in failed])


def _described(claims: Sequence[Claim]) -> list[tuple[str, Claim, Claim]]:
    """The roles and their names, less the other shapes if there are none. If there is just one, it has a name too."""
    *named, others = roles(claims)
    found = [(ascii_lowercase[i], *role) for i, role in enumerate(named)]
    if claims[0].options and claims[0].options[-1] <= len(named):
        return found
    if claims[0].options == (len(named) + 1,):
        return [*found, (ascii_lowercase[len(named)], *others)]
    return [*found, (OTHERS if named else "each shape", *others)]


def _lines(claims: Sequence[Claim]) -> list[str]:
    size = "".join(f", the largest about {width}% of the picture across" for width in claims[2].options)
    return [_whole(claims) + size, *(f"{name}: {_form(a)}, {_place(b)}" for name, a, b in _described(claims))]


def _clause(claims: Sequence[Claim]) -> str:
    described, facts = _described(claims), []
    for name, form, place in described:
        looks = f"is {'a ' * (form.rule == 'copy')}{_form(form).removeprefix('new, ')}"
        said = [looks] * (form.rule != "new") + [f"lies {_place(place)}"] * (place.rule != "anywhere")
        if said:
            facts.append(f"{name} {' and '.join(said)}")
    if not facts:
        return f"{_whole(claims)} in no pattern"
    names = [name for name, _, _ in described if len(name) == 1]
    cast = f", {'including ' * (len(names) < len(described))}{listed(names)}" if names else ""
    return f"{_whole(claims)}{cast}, where {listed(facts, ',' if len(facts) == 2 else ';')}"


def _whole(claims: Sequence[Claim]) -> str:
    count, style = claims[:2]
    kind = f"{STYLES[style.options[0]]} " if style.options else ""
    if count.options:
        return shapes(count.options, kind)
    return f"{'any' if count.rule == 'any-count' else 'an ' + count.rule} number of {kind}shapes"


def _names(claim: Claim) -> list[str]:
    if claim.mutual:
        return ["another"]
    return [ascii_lowercase[role] for role in claim.roles[:-1]]


def _form(claim: Claim) -> str:
    if claim.rule == "copy":
        return f"{SIZES[claim.options[1]]}{POSES[claim.options[0]]}copy of {_names(claim)[0]}"
    if claim.rule == "compared":
        comparison = "about as large as" if claim.options[0] == "similar" else f"{claim.options[0]} than"
        return f"new, {comparison} {_names(claim)[0]}"
    return "new"


def _place(claim: Claim) -> str:
    if claim.mutual and claim.rule == "inside":
        return "inside or round another"
    return PLACES[claim.rule].words.format(*_names(claim)) if claim.rule in PLACES else "anywhere"
