"""Whether a constraint is true of a picture. The noise model lets any fail, so printed text must say when one does."""

from __future__ import annotations

from collections.abc import Sequence

from upsynth_vision.extended import forms
from upsynth_vision.extended.denotation import Constraint
from upsynth_vision.extended.noise import picture_odds, shape_odds
from upsynth_vision.layout import Layout, layout_of
from upsynth_vision.scene import Scene

LEAST_ODDS = 0.5
"""A relation holds if its likelihood ratio is over this. That of the vaguest relations is 1 where they clearly hold."""
SYMMETRIC = 0.05
"""An outline with less asymmetry than this is its own mirror image, so any pose that the noise model allows is true."""


def violations(constraint: Constraint, scene: Scene, assignment: Sequence[int]) -> int:
    """Returns how many shapes break a constraint. One about the whole picture is broken once or not at all."""
    if constraint.rule == "stating":
        style, statements = constraint.options
        off_style = bool(style) and violations(Constraint("style", (style,)), scene, ())
        return int(off_style or any(statement.truth(scene) <= 0.5 for statement in statements))
    if not constraint.roles:
        return int(picture_odds(scene, constraint)[1] < 1 - 1e-6)
    layout, shapes = layout_of(scene), range(len(scene.shapes))

    def holds(*players: int) -> bool:
        return _holds(constraint, scene, layout, players)

    if constraint.mutual:
        return sum(not any(holds(a, b) or holds(b, a) for b in shapes if b != a) for a in shapes)
    *references, role = constraint.roles
    subjects = [assignment[role]] if role < len(assignment) else [shape for shape in shapes if shape not in assignment]
    return sum(not holds(*(assignment[reference] for reference in references), subject) for subject in subjects)


def _holds(constraint: Constraint, scene: Scene, layout: Layout, players: Sequence[int]) -> bool:
    if constraint.rule != "copy":
        return bool(shape_odds(layout, constraint, *players) > LEAST_ODDS)
    (pose, size), (original, copy) = constraint.options, players
    mirrored, _ = layout.turn(original, copy)
    is_posed = forms.pose_odds(layout, pose, original, copy) > 0 and (
        mirrored == (pose not in ("upright", "turned")) or scene.shapes[original].traits.asymmetry < SYMMETRIC
    )
    is_sized = forms.size_odds(layout, size, original, copy) > LEAST_ODDS
    return bool(layout.kind[original] == layout.kind[copy] and is_posed and is_sized)
