"""The classifier's test that compares two programs, one for each class, by their likelihood ratio.

A program here is an *arrangement*: it names some shapes (its *roles*) and constrains them, as in "b is a copy of a,
inside a". Its *saving* on a picture is how many bits shorter it makes the picture's description. The class whose
program saves more on its own examples is the *narrow* one, and the other is *broad*. Examples are numbered, and a
class's `members` are the numbers of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import frozen

from upsynth import Model, TimeBudget
from upsynth_vision.extended import wording
from upsynth_vision.extended.classifier.programs import ProgramSpace, WeightedProgram
from upsynth_vision.extended.classifier.rules import Candidate, Examples, Labels, probability_from
from upsynth_vision.extended.classifier.tuning import TUNING
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.phrases import exceptions
from upsynth_vision.scene import Scene, Shape

CLEARLY_WRONG = -1
"""The log-likelihood ratio, against a coin toss, of an example whose own label gets a probability of a quarter."""


@frozen(eq=False)
class ArrangementTest:
    """A picture is in the narrower class if that class's program saves more bits on it than the other's does.

    It must also save `least_saving`. A picture that neither program fits is more likely a case of the broader class
    that its few examples did not show.
    """

    narrow: WeightedProgram
    broad: WeightedProgram
    narrow_is_first: bool
    least_saving: float

    def probability_given(self, narrow_saving: Any, broad_saving: Any) -> Array:
        """Returns the probability of the first class, from the two programs' savings."""
        lead = narrow_saving - np.maximum(broad_saving, self.least_saving)
        return probability_from(lead if self.narrow_is_first else -lead, TUNING.arrangement_temperature)

    def probability(self, scene: Scene) -> float:
        narrow, broad = self.narrow.saving(scene), self.broad.saving(scene)
        return 0.5 if narrow is None or broad is None else float(self.probability_given(narrow, broad))

    def condition(self, labels: Labels) -> str:
        narrow_label, broad_label = labels if self.narrow_is_first else labels[::-1]
        return "\n".join(
            [
                f"{narrow_label!r} if this program saves over {self.least_saving:.0f} bits,",
                *(f"  {line}" for line in self.narrow.lines()),
                f"and more than this one; else {broad_label!r}",
                *(f"  {line}" for line in self.broad.lines()),
            ]
        )

    def description(self, is_first: bool, examples: Examples) -> str:
        program = self.narrow if is_first == self.narrow_is_first else self.broad
        own = examples.members(is_first)
        described = wording.arrangement([program.alternative])
        return f"a picture has {described}{exceptions(sum(map(program.breaks, own)), len(own))}"

    def affirms(self, is_first: bool) -> bool:
        return True

    def marks(self, scene: Scene) -> list[tuple[Shape, str]]:
        """Returns the shapes that the winning program says something about, with their names."""
        program = self.narrow if (self.probability(scene) > 0.5) == self.narrow_is_first else self.broad
        used, assignment = wording.used_roles(program.alternative), program.assignment(scene)
        names = wording.assigned_names(program.alternative, scene, assignment)
        # An unassigned shape plays the last role, "each other shape".
        roles = [assignment.index(i) if i in assignment else len(assignment) for i in range(len(scene.shapes))]
        return [(shape, name) for shape, name, role in zip(scene.shapes, names, roles, strict=True) if role in used]


class ArrangementSearch:
    """Finds the arrangement test for two classes, from all their examples or without one."""

    def __init__(self, model: Model, examples: Examples, budget: TimeBudget) -> None:
        counts = [len(scene.shapes) for scene in examples.scenes]
        context = Survey((min(counts), max(counts)))
        sketches = model.domain.sketches(model.settings, context)
        usable = [sketch for sketch in sketches if sketch.bounds.alternatives == 1 and sketch.bounds.loose]
        usable.sort(key=lambda sketch: sketch.bounds.named)
        # The grammar with the most names includes the others, except for relations like "every shape has a copy".
        chosen = [sketch for sketch in usable if sketch is usable[-1] or sketch.bounds.mutual]
        self._spaces = [ProgramSpace(model, context, sketch, examples.scenes, budget) for sketch in chosen]
        self._examples = examples
        self._program = lru_cache(3)(self._learn)  # Leaving an example out changes only one class's program.

    def _learn(self, members: tuple[int, ...]) -> WeightedProgram:
        """Returns the program, from any of the grammars, that compresses these examples most."""
        programs = (space.learn(members) for space in self._spaces)
        return max(programs, key=lambda program: program.savings[list(members)].sum() - program.price)

    def candidates(self, left_out: int | None) -> list[Candidate]:
        """Returns the test, or nothing if both classes get the same constraints."""
        if not self._spaces:
            return []
        members = [self._examples.members(is_first, left_out) for is_first in (True, False)]
        first, second = programs = [self._program(tuple(own)) for own in members]
        if list(map(set, first.steps)) == list(map(set, second.steps)):
            return []
        test = _comparison(programs, members)
        probabilities = test.probability_given(test.narrow.savings, test.broad.savings)
        log_likelihoods = self._examples.log_likelihoods(probabilities)
        # A program loses prior for each example that it is false of, unless the test has paid for mislabelling it.
        broken = sum(
            log_likelihoods[example] > CLEARLY_WRONG and program.breaks(example)
            for program, own in zip(programs, members, strict=True)
            for example in own
        )
        cost = TUNING.arrangement_prior_bits + TUNING.broken_bits * broken
        return [Candidate.of(test, -cost, log_likelihoods[members[0] + members[1]])]


def _comparison(programs: Sequence[WeightedProgram], members: Sequence[list[int]]) -> ArrangementTest:
    """Returns the test of two classes' programs. The narrower is the one that saves more on its own examples."""
    own_savings = [program.savings[own] for program, own in zip(programs, members, strict=True)]
    narrow = 0 if own_savings[0].mean() > own_savings[1].mean() else 1
    least_saving = round(own_savings[narrow].min() - TUNING.atypical_bits)
    return ArrangementTest(programs[narrow], programs[1 - narrow], narrow == 0, least_saving)
