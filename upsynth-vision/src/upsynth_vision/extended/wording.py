"""Prints a program of the extended grammar as lines of text, and as one sentence of English.

    2 outlined shapes                                    A picture has 2 outlined shapes, a and b, where
    a: new, anywhere                                     b is a copy of a and lies near a.
    b: copy of a, near a

A program has one `Alternative`, or two for "either ... or". Each has a *form* and a *place* for each *role*: the named
shapes, and last "each other shape". A picture's `Casting` says which alternative it follows, and has its *assignment*
of shapes to the names. A constraint may fail on some examples, and the text then says on how many.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from upsynth import Model
from upsynth_vision.extended.checking import violations
from upsynth_vision.extended.denotation import Alternative, Casting, Constraint, alternatives_of, stating
from upsynth_vision.extended.places import PLACES
from upsynth_vision.phrases import counted, exceptions, listed, listed_clauses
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
EMPTY_RULES = ("new", "anywhere")
"""The form and the place that say nothing."""


class Phrase(NamedTuple):
    """A line of a program, or a part of one, and the constraints that it states."""

    text: str
    constraints: Sequence[Constraint]

    def violations(self, scene: Scene, assignment: Sequence[int]) -> int:
        return max(violations(constraint, scene, assignment) for constraint in self.constraints)


class Role(NamedTuple):
    name: str
    form: Constraint
    place: Constraint


def show(model: Model) -> str:
    """Returns the program's lines. Its alternatives share those about the whole picture."""
    alternatives = alternatives_of(model)
    first = alternatives[0]
    examples = [(seen.value, casting) for seen, casting in zip(model.observations, model.inputs, strict=True)]
    heading = ", ".join(filter(None, [_count(first), _scale(first)]))
    on_picture = [Phrase(heading, (first.count_rule, first.style, first.scale)), *_statement_phrases(first)]
    lines = [_with_exceptions(phrase, examples) for phrase in on_picture]
    for number, alternative in enumerate(alternatives):
        own_examples = [(scene, casting) for scene, casting in examples if casting.alternative == number]
        role_lines = [
            _with_exceptions(Phrase(f"{name}: {_form(form)}, {_place(place)}", (form, place)), own_examples)
            for name, form, place in _roles(alternative)
        ]
        if len(alternatives) > 1:
            role_lines = [("either", "or")[number], *(f"  {line}" for line in role_lines)]
        lines += role_lines
    return "\n".join(lines)


def _with_exceptions(phrase: Phrase, examples: Sequence[tuple[Scene, Casting]]) -> str:
    """Returns a line of a program, with the number of examples that it is false of, if any."""
    counts = [phrase.violations(scene, casting.shapes) for scene, casting in examples]
    note = exceptions(len(counts) - counts.count(0), len(examples))
    if note and phrase.text.startswith("each"):
        note = f"{note.removesuffix(')')}, for {counted(sum(counts), 'shape')} in all)"
    return phrase.text + note


def weighted_lines(steps: Sequence[Mapping[Constraint, float]], named: int) -> list[str]:
    """Returns a line for each role, where each form and place has several constraints, with their probabilities."""
    parts: dict[int, list[str]] = defaultdict(list)
    for weights in filter(None, steps):
        first = next(iter(weights))
        options = [f"{_constraint_words(constraint)} ({weight:.0%})" for constraint, weight in weights.items()]
        parts[0 if first.mutual else first.roles[-1]].append(" or ".join(options))
    return [f"{_role_name(role, named)}: {'; '.join(parts[role])}" for role in sorted(parts)]


def reading(model: Model) -> str:
    """Returns the program as a sentence."""
    alternatives = alternatives_of(model)
    sentence = arrangement(alternatives)
    if statements := [statement.words for statement in alternatives[0].statements]:
        opening = f"{sentence}; also," if any(map(_role_clauses, alternatives)) else f"{_count(alternatives[0])}, and"
        sentence = f"{opening} {listed(statements)}"
    failed = sum(
        bool(failures(alternatives[casting.alternative], seen.value, casting.shapes, with_scale=False))
        for seen, casting in zip(model.observations, model.inputs, strict=True)
    )
    return f"A picture has {sentence}{exceptions(failed, len(model.observations))}."


def arrangement(alternatives: Sequence[Alternative]) -> str:
    """Returns the words that follow "A picture has", without the statements."""
    first, clauses = alternatives[0], list(map(_role_clauses, alternatives))
    opening = _count(first)
    if not any(clauses):
        return opening if first.count_rule.options in ((0,), (1,)) else f"{opening} in no pattern"
    roles, used = _roles(first), set().union(*map(used_roles, alternatives))
    letters = [role.name for number, role in enumerate(roles) if number in used and len(role.name) == 1]
    if letters:
        opening += f", including {listed(letters)}" if len(letters) < len(roles) else f", {listed(letters)}"
    where = "; or ".join(clause or "they are in no pattern" for clause in clauses)
    return f"{opening}, where either {where}" if len(clauses) > 1 else f"{opening}, where {where}"


def used_roles(alternative: Alternative) -> set[int]:
    """Returns the roles that a program says something about, or refers to."""
    constraints = (constraint for form_and_place in alternative.roles for constraint in form_and_place)
    return {role for constraint in constraints if constraint.rule not in EMPTY_RULES for role in constraint.roles}


def shape_names(model: Model, scene: Scene, casting: Casting) -> list[str]:
    """Returns the name that each shape has in the program, or "" if it has none."""
    return assigned_names(alternatives_of(model)[casting.alternative], scene, casting.shapes)


def assigned_names(alternative: Alternative, scene: Scene, assignment: Sequence[int]) -> list[str]:
    """Returns the name that each shape has under an assignment. A single unassigned shape takes the next letter."""
    roles, next_letter = _roles(alternative), ascii_lowercase[len(assignment)]
    last_has_name = len(scene.shapes) == len(assignment) + 1 and roles and roles[-1].name == next_letter
    assigned = dict(zip(assignment, ascii_lowercase, strict=False))
    return [assigned.get(shape, next_letter if last_has_name else "") for shape in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, casting: Casting) -> str:
    """Returns which alternative a picture follows, and what is false of it."""
    alternatives = alternatives_of(model)
    remarks = [f"fails '{failure}'" for failure in failures(alternatives[casting.alternative], scene, casting.shapes)]
    if len(alternatives) > 1:
        remarks.insert(0, ("first alternative", "second alternative")[casting.alternative])
    return "; ".join(remarks)


def failures(alternative: Alternative, scene: Scene, assignment: Sequence[int], with_scale: bool = True) -> list[str]:
    """Returns the parts of a program that are false of a picture."""
    phrases = [Phrase(_count(alternative), (alternative.count_rule, alternative.style))]
    phrases += _statement_phrases(alternative)
    if with_scale:
        phrases.append(Phrase(_scale(alternative), [alternative.scale]))
    for name, form, place in _roles(alternative):
        phrases += [Phrase(f"{name}: {_form(form)}", [form]), Phrase(f"{name}: {_place(place)}", [place])]
    return [phrase.text for phrase in phrases if phrase.violations(scene, assignment)]


def _statement_phrases(alternative: Alternative) -> list[Phrase]:
    return [Phrase(statement.words, [stating(statement)]) for statement in alternative.statements]


def _roles(alternative: Alternative) -> list[Role]:
    """Returns the named roles, and then that of the other shapes, if the count leaves any. A single one gets a name."""
    named, counts = len(alternative.roles) - 1, alternative.count_rule.options
    letters = named + 1 if counts == (named + 1,) else named
    roles = [Role(_role_name(number, letters), *role) for number, role in enumerate(alternative.roles)]
    return roles[:named] if counts and counts[-1] <= named else roles


def _role_name(role: int, named: int) -> str:
    if role < named:
        return ascii_lowercase[role]
    return "each other shape" if named else "each shape"


def _role_clauses(alternative: Alternative) -> str:
    """Returns what a program says of its roles, as a part of a sentence, or "" if it says nothing."""
    clauses = []
    for name, form, place in _roles(alternative):
        predicates = []
        if form.rule not in EMPTY_RULES:
            predicates.append(f"is a {_form(form)}" if form.rule == "copy" else f"is {_constraint_words(form)}")
        if place.rule not in EMPTY_RULES:
            predicates.append(f"lies {_place(place)}")
        if predicates:
            clauses.append(f"{name} {' and '.join(predicates)}")
    return listed_clauses(clauses) if clauses else ""


def _count(alternative: Alternative) -> str:
    """Returns the number of shapes and their style, such as "2 filled shapes"."""
    count, style = alternative.count_rule, alternative.style
    noun = f"{STYLES[style.options[0]]} shape" if style.options else "shape"
    if count.rule == "exactly":
        return counted(count.options[0], noun)
    if count.rule == "from-to":
        return f"{count.options[0]} to {counted(count.options[1], noun)}"
    return f"any number of {noun}s" if count.rule == "any-count" else f"an {count.rule} number of {noun}s"


def _scale(alternative: Alternative) -> str:
    options = alternative.scale.options
    return f"the largest about {options[0]}% of the picture across" if options else ""


def _referred_names(constraint: Constraint) -> list[str]:
    return ["another"] if constraint.mutual else [ascii_lowercase[role] for role in constraint.roles[:-1]]


def _constraint_words(constraint: Constraint) -> str:
    return _place(constraint) if constraint.rule in PLACES else _form(constraint).removeprefix("new, ")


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
