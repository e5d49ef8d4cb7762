"""The budgets for testing a proof, by looking for a shorter description with plain runs of the hooks.

There are two attempts: a search in the worker that made the proof (`refuting_search`), and then mutations of the answer
in the process that asked for it (`refuting`).
"""

from __future__ import annotations

from attrs import frozen


@frozen
class RefutingBudgets:
    """Each budget is a share of the time that the proof took, within limits in seconds."""

    search_share: float = 0.1
    """After a solve, the general search tries to beat its bound for this share of the solve's time."""
    least_search_seconds: float = 0.01
    """Enough for a few hundred runs of simple hooks."""
    most_exhaustive_runs: int = 200
    """If trying every program that could beat the bound takes at most so many runs, that replaces the search."""
    no_program_seconds: float = 0.5
    """The least time against a claim that there is no program, which leaves the calling process nothing to check."""

    neighbours_share: float = 0.02
    """The calling process then tries the answer's neighbours, for this share of the search's time, in CPU time."""
    least_neighbours_seconds: float = 0.004
    most_neighbours_seconds: float = 0.25

    earlier_proof_seconds: float = 0.1
    """For each of those two attempts on a proof that release 0.1 or 0.2 saved, since their terms had more faults."""

    def neighbours_seconds(self, search_seconds: float) -> float:
        """Returns the time for trying an answer's neighbours, after a search of so many seconds."""
        wanted = self.neighbours_share * search_seconds
        return max(self.least_neighbours_seconds, min(self.most_neighbours_seconds, wanted))


REFUTING = RefutingBudgets()
