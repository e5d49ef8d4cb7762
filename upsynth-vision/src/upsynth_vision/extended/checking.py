"""Decides whether a program's constraint is true of a picture, so that the printed program can list its exceptions.

The noise model gives a constraint only graded *odds*: how many times likelier it makes what is seen. This module
thresholds them. A constraint is about the last of its `roles`, which are the program's named shapes and then "each
other shape". An `assignment` has the index of the shape that plays each named role. A `mutual` constraint says that
every shape has a relation with some other.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from upsynth_vision.extended import forms
from upsynth_vision.extended.denotation import Constraint, split_style
from upsynth_vision.extended.noise import picture_odds, shape_odds
from upsynth_vision.layout import Layout, layout_of
from upsynth_vision.scene import Scene

LEAST_ODDS = 0.5
"""A relation holds if its likelihood ratio is over this. That of the vaguest relations is 1 where they clearly hold."""
SYMMETRIC = 0.05
"""An outline with less asymmetry than this is its own mirror image, so any pose that the noise model allows is true."""


def violations(constraint: Constraint, scene: Scene, assignment: Sequence[int]) -> int:
    """Returns how many shapes break a constraint. One about the whole picture is broken once or not at all."""
    if not constraint.roles:
        return 0 if _holds_of_picture(constraint, scene) else 1
    shapes, holds = range(len(scene.shapes)), partial(_holds_of_shapes, constraint, scene, layout_of(scene))
    if constraint.mutual:
        return sum(not any(holds(a, b) or holds(b, a) for b in shapes if b != a) for a in shapes)
    *references, role = constraint.roles
    subjects = [assignment[role]] if role < len(assignment) else [shape for shape in shapes if shape not in assignment]
    return sum(not holds(*(assignment[reference] for reference in references), subject) for subject in subjects)


def _holds_of_picture(constraint: Constraint, scene: Scene) -> bool:
    """Returns whether a count, style or scale loses no bits, and any statements made with it are more true than not."""
    plain, statements = split_style(constraint)
    _, odds = picture_odds(scene, plain)
    return odds >= 1 - 1e-6 and all(statement.truth(scene) > 0.5 for statement in statements)


def _holds_of_shapes(constraint: Constraint, scene: Scene, layout: Layout, *players: int) -> bool:
    """Returns whether a constraint holds when these shapes play its roles."""
    if constraint.rule != "copy":
        return bool(shape_odds(layout, constraint, *players) > LEAST_ODDS)
    (pose, size), (original, copy) = constraint.options, players
    is_mirrored, _ = layout.relative_pose(original, copy)
    should_be_mirrored = pose not in ("upright", "turned")
    has_handedness = is_mirrored == should_be_mirrored or scene.shapes[original].traits.asymmetry < SYMMETRIC
    has_pose = has_handedness and forms.pose_odds(layout, pose, original, copy) > 0
    has_size = forms.size_odds(layout, size, original, copy) > LEAST_ODDS
    return bool(layout.outline_id[original] == layout.outline_id[copy] and has_pose and has_size)
