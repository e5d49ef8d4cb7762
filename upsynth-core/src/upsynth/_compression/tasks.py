"""The rule, from DreamCoder and Stitch, that a subroutine must serve at least two tasks.

A corpus may hold several programs that solve one task. They are usually near copies, and what only they share would not
help with any other task. Programs, subtrees and subroutines are ints, which index a store of hash-consed trees.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from upsynth._compression.chart import Chart, with_lowered


class Tasks:
    """Records the task that each program solves. A program whose task is None is exempt from the rule.

    `chart` is the table of how each tree is currently written with the library.
    """

    def __init__(self, chart: Chart, programs: Sequence[int], tasks: Sequence[Hashable] | None) -> None:
        self._chart = chart
        self.sole_task: dict[int, Hashable] = {}
        """For each subtree of the programs, the only task in which it occurs, or None if there are several."""
        self._program_task: dict[int, Hashable] = {}
        """The same for each whole program."""
        if tasks is None or all(task is None for task in tasks):
            return
        solutions = defaultdict[Hashable, list[int]](list)
        for program, task in zip(programs, tasks, strict=True):
            solutions[task].append(program)
        for task, task_programs in solutions.items():
            for program in set(task_programs):
                self._program_task[program] = None if program in self._program_task else task
            for tree in with_lowered(chart.trees, task_programs):
                self.sole_task[tree] = None if tree in self.sole_task else task

    def serves_two(self, subroutine: int) -> bool:
        """Returns whether programs of two tasks call the subroutine.

        A call from another subroutine's body is enough, since that subroutine is held to the same rule.
        """
        if not self._program_task:
            return True
        # Climb from each call of the subroutine to the programs and bodies, the chart's roots, that contain it.
        chart, served = self._chart, set()
        stack = list(chart.sites[subroutine])
        seen = set(stack)
        while stack:
            tree = stack.pop()
            if chart.roots.get(tree):
                served.add(self._program_task.get(tree))
                if None in served or len(served) > 1:
                    return True
            unseen = [parent for parent in chart.parents[tree] if parent not in seen]
            seen.update(unseen)
            stack += unseen
        return False
