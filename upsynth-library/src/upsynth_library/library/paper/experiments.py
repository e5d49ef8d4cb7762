"""The experiments in section 4 of Wang and Fan (2020): their greedy library learner, run on many samples of faces.

A learned subroutine is a `Fragment`, a tuple of drawing commands. `w` is what a line of the library costs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from upsynth import TimeBudget
from upsynth_library.drawing.table import short_program
from upsynth_library.library.grammar import paper_costs
from upsynth_library.library.paper.fragments import Fragment
from upsynth_library.library.paper.greedy import GreedyResult, greedy
from upsynth_library.smileys import faces

FACES = 100
"""The faces in one sample."""


def experiment(
    distribution: str, w_values: Sequence[float], samples: int, seed: int = 0
) -> dict[float, list[GreedyResult]]:
    """Returns, for each w, what is learned from each sample. The samples have consecutive seeds."""
    drawn = (faces(distribution, FACES, seed + i).observations for i in range(samples))
    programs = [Counter(short_program(face.value, None) for face in sample) for sample in drawn]
    return {w: [greedy(sample, paper_costs(w), TimeBudget()) for sample in programs] for w in w_values}


def shares(runs: Sequence[GreedyResult], iteration: int | None = None) -> dict[Fragment, float]:
    """Returns the share of the runs that learn each subroutine: at any time, or at one iteration, counted from 0."""
    chosen = slice(None) if iteration is None else slice(iteration, iteration + 1)
    counts = Counter(fragment for run in runs for fragment in run.library[chosen])
    return {fragment: n / len(runs) for fragment, n in counts.items()}
