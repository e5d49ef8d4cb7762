"""Scores the candidate programs of a language of typed functions on one observation, column by column.

Candidates come in groups that share a *template*, a program with *blanks*, each of which is filled with an *entry* from
a *pool* of small subprograms. A *column* holds one subexpression's value for each candidate, and is computed by mapping
the subexpression's function over its arguments' columns. A subexpression with no blank is computed once, and so are all
the candidates whose blanks have equal values. A *state* is the tuple of the variables that are in scope.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.behaviour import digest
from upsynth._engines.search.enumeration.bank import Bank, BankPool
from upsynth._engines.search.enumeration.scoring import Candidates, Costs, HookScorer, start_operation, template_binder
from upsynth._engines.search.enumeration.templates import Blank, has_blank
from upsynth._engines.search.running import IMPOSSIBLE, Example, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._engines.watchdog import OverrunError
from upsynth._language.holes import Hole
from upsynth._typed.meanings import State

GROUP_RUNS, VALUES_A_RUN = 3, 6
"""The work, in runs of a whole program: so many for each template, and one for so many outputs or calls of a lambda."""
CALLS_A_HEARTBEAT = 64
"""How often the watchdog, which stops endless runs, is told that a long column is advancing."""
FEWEST_MERGED_ROWS = 16
"""With fewer candidates, finding the equal ones would take longer than it saves."""
TABLE_BYTES_AN_ENTRY = 100
"""For estimating the memory of the pools."""


class _Failed:
    """The value of an expression that raised. Using it raises again, unless a conditional passes it over."""

    def _refuse(self, *others: Any) -> NoReturn:
        raise ValueError("an argument has no value")

    __bool__ = __eq__ = __ne__ = __hash__ = _refuse


FAILED = _Failed()


def _mapped(runner: Runner, function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """Returns what `map` would, with `FAILED` wherever the function raises or has to be stopped."""
    results: list[Any] = []
    pending = map(function, *columns)
    while True:
        runner.heartbeat += 1
        expected = len(results) + CALLS_A_HEARTBEAT
        try:
            results.extend(islice(pending, CALLS_A_HEARTBEAT))
            if len(results) < expected:
                return results
        except (Exception, OverrunError) as error:
            runner.note_failure(error)
            results.append(FAILED)
        if len(results) >= expected or runner.expects_overruns:
            runner.check_time()


class _EntryValues:
    """The values of a pool's entries on one state, computed as they are needed.

    If the state is one of the pool's test states, `probe` is its index, and the entries have stored their values on it.
    """

    def __init__(self, pool: BankPool, state: State, probe: int | None) -> None:
        self._pool, self._state, self._probe = pool, state, probe
        self._numbers: NDArray[np.intp] = np.zeros(0, dtype=np.intp)
        self._by_digest: dict[bytes, int] = {}
        self.values: list[Any] = []
        """The distinct values."""

    def numbers(self, runner: Runner, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        """Returns, for the entry at each of these indices, the place of its value in `values`."""
        entries = self._pool.entries
        if len(self._numbers) < len(entries):
            self._numbers = np.concatenate([self._numbers, np.full(len(entries) - len(self._numbers), -1)])
        missing = indices[self._numbers[indices] < 0]
        if missing.size:
            missing = np.unique(missing)
            if self._probe is None:
                values = _mapped(runner, lambda index: entries[index].function(self._state), missing.tolist())
            else:
                values = [entries[index].values[self._probe] for index in missing.tolist()]
            self._numbers[missing] = list(map(self._number, values))
        return self._numbers[indices]

    def _number(self, value: Any) -> int:
        number = self._by_digest.setdefault(digest(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


class ColumnScorer:
    """Scores groups of candidates. `bank` holds the pools."""

    inputs_at_once = 8
    candidates_a_run = 4.0

    def __init__(self, runner: Runner, bank: Bank) -> None:
        self._runner, self._bank = runner, bank
        self._lambda_calls = 0
        self._noise_bits: dict[Example, dict[bytes, float]] = {}

    @staticmethod
    def suits(runner: Runner) -> bool:
        """Whether the grammar is a typed language's, without recursion. It may have a library's subroutines too."""
        operation = start_operation(runner)
        return bool(operation and operation.kind == "program") and runner.objective.prior.drawn is None

    def costs(self, groups: Sequence[Candidates], example: Example, inputs: Sequence[Values]) -> Costs:
        """Returns, for each candidate of each group, the fewest bits that the observation costs with any input."""
        runner, least = self._runner, np.full(sum(len(group.choices) for group in groups), math.inf)
        program = start_operation(runner)
        assert program
        for values in inputs:
            self._state: State = program.function(example.build(values))
            self._state_digest = digest(self._state)
            self._constants: dict[Tree, Any] = {}
            input_bits = runner.input_bits(example, values)
            costs = [
                self._noise_of(group, example) + input_bits
                if self._has_body(group)
                else HookScorer(runner).costs([group], example, [values])
                for group in groups
            ]
            least = np.minimum(least, np.concatenate(costs))
        return least

    def _has_body(self, group: Candidates) -> bool:
        """Whether the template starts with the language's own rule. A library's subroutine may be a whole program."""
        tree = group.template.tree
        return type(tree) is not Blank and self._runner.operations[tree[0]] is not None

    def _noise_of(self, group: Candidates, example: Example) -> Costs:
        """Returns the bits of the noise that each candidate leaves on the current state.

        A blank outside every lambda is filled with its entries' values, so equal ones are merged. A blank inside a
        lambda runs on other states, so it is filled with their functions.
        """
        self._runner.check_time()
        body = group.template.tree[1]
        with self._runner.running_candidates():
            outside = set(self._blanks_outside_lambdas(body))
            blanks = [Blank(number, part) for number, part in enumerate(group.template.blanks)]
            tables = [self._table(blank) if blank in outside else None for blank in blanks]
            keys_by_blank = [
                table.numbers(self._runner, indices) if table else indices
                for table, indices in zip(tables, group.choices.T, strict=True)
            ]
            distinct, places = _distinct_rows(keys_by_blank, len(group.choices))
            self._fillings = [
                [table.values[key] for key in keys] if table else [pool.entries[key].function for key in keys]
                for table, pool, keys in zip(tables, group.pools, distinct, strict=True)
            ]
            outputs = self._column(body) if blanks else [self._constant(body)]
            self._runner.runs += GROUP_RUNS + (len(outputs) + self._lambda_calls) // VALUES_A_RUN
            self._lambda_calls = 0
            return np.array(self._priced(example, outputs))[places]

    def _blanks_outside_lambdas(self, tree: Any) -> Iterable[Blank]:
        """Yields the blanks for subprograms that run only on the observation's own state."""
        if type(tree) is Blank:
            yield from () if isinstance(tree.part, Hole) else (tree,)
        elif operation := self._runner.operations[tree[0]]:
            for (kind, hole), child in zip(operation.parameters, tree[1:], strict=True):
                if hole is None and not kind.is_function:
                    yield from self._blanks_outside_lambdas(child)

    def _table(self, blank: Blank) -> _EntryValues:
        """Returns the values of the blank's pool on the current state. They are cached in the pool."""
        pool = self._bank.pool(blank.part, 0)
        if self._state_digest not in pool.tables:
            assert isinstance(blank.part, str)
            probes = list(map(digest, self._bank.probes.of(self._runner, blank.part)))
            probe = probes.index(self._state_digest) if self._state_digest in probes else None
            pool.tables[self._state_digest] = _EntryValues(pool, self._state, probe)
            self._bank.bytes += TABLE_BYTES_AN_ENTRY * len(pool.entries)
        return pool.tables[self._state_digest]  # type: ignore[no-any-return]

    def _constant(self, tree: Tree) -> Any:
        """Returns the value, on the current state, of a subtree that has no blank."""
        if tree not in self._constants:
            (self._constants[tree],) = _mapped(self._runner, self._runner.bind_part("", tree), [self._state])
        return self._constants[tree]

    def _column(self, tree: Any) -> Any:
        """Returns the subtree's value for each candidate. Without a blank, that is one value repeated without end."""
        runner, state = self._runner, self._state
        if type(tree) is Blank:
            return self._fillings[tree.number]
        if not has_blank(tree):
            return repeat(self._constant(tree))
        production, operation = runner.trees.productions[tree[0]], runner.operations[tree[0]]
        if operation is None:  # A library's subroutine may run its parts on any state.
            return _mapped(runner, lambda function: function(state), self._functions(production.symbol, tree))
        columns: list[Iterable[Any]] = []
        for (kind, hole), part, child in zip(operation.parameters, production.parts, tree[1:], strict=True):
            if kind.is_function:
                columns.append(map(self._closure, self._functions(part, child)))
            else:
                columns.append(self._column(child) if hole is None or type(child) is Blank else repeat(child))
        return _mapped(runner, operation.function, *columns)

    def _functions(self, part: Any, tree: Any) -> Iterable[Any]:
        """Returns the subtree's function of the state for each candidate."""
        return map(template_binder(self._runner, part, tree), zip(*self._fillings, strict=True))

    def _closure(self, body: Callable[[State], Any]) -> Callable[..., Any]:
        """Returns the lambda with this body, as it is passed to a function. Its calls are counted as work."""
        state = self._state

        def closure(*variables: Any) -> Any:
            self._lambda_calls += 1
            return body(state + variables)

        return closure

    def _priced(self, example: Example, outputs: Sequence[Any]) -> list[float]:
        """Returns the bits of each output's noise. Many candidates have equal outputs, so the bits are cached."""
        known, prices = self._noise_bits.setdefault(example, {}), []
        for output in outputs:
            if output is FAILED:
                prices.append(2 * IMPOSSIBLE)
                continue
            if (bits := known.get(key := digest(output))) is None:
                bits = known[key] = self._runner.noise_bits(example, output)
            prices.append(bits)
        self._runner.evaluations += len(outputs)
        return prices


def _distinct_rows(columns: Sequence[NDArray[np.intp]], rows: int) -> tuple[list[list[int]], NDArray[np.intp]]:
    """Returns the distinct rows, as columns, and the place of each original row among them."""
    if rows < FEWEST_MERGED_ROWS:
        return [column.tolist() for column in columns], np.arange(rows)
    combined = np.zeros(rows, dtype=np.int64)
    for column in columns:
        combined = combined * (int(column.max()) + 1) + column
    _, firsts, places = np.unique(combined, return_index=True, return_inverse=True)
    return [column[firsts].tolist() for column in columns], places
