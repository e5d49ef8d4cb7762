"""The experiments of section 4: the paper's loop on many samples of faces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from upsynth_library.deadline import Deadline
from upsynth_library.drawing.table import short_program
from upsynth_library.library.fragments import Fragment
from upsynth_library.library.grammar import paper_costs
from upsynth_library.library.greedy import Learned, greedy
from upsynth_library.smileys import faces

FACES = 100
"""In a sample."""


def experiment(distribution: str, costs: Sequence[float], samples: int, seed: int = 0) -> dict[float, list[Learned]]:
    """For each w, what is learned from each sample. The samples have consecutive seeds."""
    drawn = (faces(distribution, FACES, seed + i).observations for i in range(samples))
    programs = [Counter(short_program(face.value, None) for face in sample) for sample in drawn]
    return {w: [greedy(each, paper_costs(w), Deadline()) for each in programs] for w in costs}


def shares(runs: Sequence[Learned], iteration: int | None = None) -> dict[Fragment, float]:
    """The share of the runs that learn each subroutine: at any time, or at one iteration, counted from 0."""
    chosen = slice(None) if iteration is None else slice(iteration, iteration + 1)
    return {each: n / len(runs) for each, n in Counter(f for run in runs for f in run.library[chosen]).items()}
