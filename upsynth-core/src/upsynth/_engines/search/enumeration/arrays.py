"""Scores the candidate programs of a typed language of numbers and truth values in NumPy arrays.

A program is a tree of tuples, each of a rule's number and its arguments. In an array, a row is a subexpression of some
candidate, and a column is a hidden input. At each depth, all the nodes that have one rule are computed by one call of
the language's own function on arrays. For example, every `add` at the root of a thousand candidates is one addition.
Whole numbers may overflow here, and the noise is interpolated, so these scores only select candidates. The search
scores those again on ordinary values.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from random import Random
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.enumeration.scoring import Candidates, Costs, start_operation
from upsynth._engines.search.mutations import LARGEST_SIZE, Mutator
from upsynth._engines.search.running import IMPOSSIBLE, Example, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._engines.search.values import Hints
from upsynth._typed.meanings import Operation

Array = NDArray[Any]
Plan = Callable[[Sequence[Array]], Array]
"""Computes some subexpressions from the variables in scope, each of which has one row or a row for each program."""
Step = Callable[[Sequence[Array], dict[str, Array]], Any]
"""Computes the nodes of one rule, or one of their arguments, from the variables and the values of the next depth."""
Children = dict[str, tuple[list[Tree], list[Array]]]
"""For each non-terminal, the nodes at the next depth, and the row of the variables that each reads."""

DTYPES = {int: np.int64, float: np.float64, bool: np.bool_}
CELLS_AT_ONCE = 60_000
"""Programs times inputs in one batch: enough to hide NumPy's overhead, and few enough to stay in the cache."""
BATCH_RUNS = 100
"""That overhead, in the search's unit of work: the time to run one program on one ordinary input."""
PLANNING_RUNS = 0.5
"""The work of sorting one candidate's nodes by rule."""
TEST_PROGRAMS, LEAST_AGREEMENT = 60, 0.8
"""Arrays are used if this share of so many random programs give the hooks' outputs. The rest may have overflowed."""
ERRORS: list[Any] = [0.0, *np.geomspace(1e-6, 1e9, 76).tolist()]
"""The sizes of error at which the noise model is measured."""

_MATH = SimpleNamespace(
    **vars(math) | {name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")}
)
_ON_ARRAYS = {
    "min": lambda *values: reduce(np.minimum, values if len(values) > 1 else values[0]),
    "max": lambda *values: reduce(np.maximum, values if len(values) > 1 else values[0]),
    "int": lambda value: np.asarray(value).astype(np.int64),
    "float": lambda value: np.asarray(value).astype(np.float64),
}
"""Built-in functions that refuse arrays, and what takes their place."""


def _with_array_builtins(function: Any) -> Any:
    """Returns a copy of the function in which `min`, `max`, `int`, `float` and `math` work on arrays."""
    if type(function) is not FunctionType:
        return function
    names = _ON_ARRAYS | function.__globals__
    names |= {name: _MATH for name, value in names.items() if value is math}
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _vectorised(operation: Operation) -> Callable[..., Any]:
    """Returns the rule's function on arrays. One that refuses arrays, as a branch does, goes one cell at a time."""
    if operation.kind == "conditional":
        return np.where
    on_arrays = _with_array_builtins(operation.function)
    if not operation.is_first_order or not operation.parameters:
        return on_arrays  # type: ignore[no-any-return]
    with suppress(Exception):
        on_arrays(*(np.array([[1, 2]]).astype(DTYPES[kind.origin]) for kind, _ in operation.parameters))
        return on_arrays  # type: ignore[no-any-return]

    def on_cell(*arguments: Any) -> Any:
        try:
            return DTYPES[operation.result.origin](operation.function(*arguments))
        except Exception:
            return 0

    return np.frompyfunc(on_cell, len(operation.parameters), 1)  # type: ignore[no-any-return]


class ArrayScorer:
    """Scores groups of candidates. Use `for_language` to get one."""

    inputs_at_once = 128
    candidates_a_run = 80.0

    def __init__(self, runner: Runner) -> None:
        self._runner, self._productions = runner, runner.trees.productions
        self._operations: list[Any] = runner.operations
        self._functions = {operation: _vectorised(operation) for operation in set(self._operations) if operation}
        self._prices: dict[Example, tuple[Array, Costs]] = {}
        self._width = 0
        """The number of columns in the current batch."""

    @classmethod
    def for_language(cls, runner: Runner, example: Example) -> ArrayScorer | None:
        """Returns None unless every argument is a number or a truth value, and arrays give the right outputs."""
        if not all(runner.operations) or not example.ideal_leaves:
            return None
        calls = (operation for operation in runner.operations if operation and operation.kind == "call")
        taken = (kind for call in calls for kind, _ in call.parameters)
        scalars = [part.origin for kind in taken for part in (kind.arguments if kind.is_function else [kind])]
        if not {*scalars, *map(type, example.ideal_leaves)} <= DTYPES.keys():
            return None
        with suppress(Exception), runner.running_candidates(), np.errstate(all="ignore"):
            if (scorer := cls(runner))._agrees_with_hooks(example):
                return scorer
        return None

    def _agrees_with_hooks(self, example: Example) -> bool:
        """Whether most of some random programs give the same outputs in arrays as on ordinary values."""
        runner, rng = self._runner, Random(0)
        mutator = Mutator(runner.trees, Hints([example.value]), rng)
        trees = [mutator.grown(runner.trees.start, LARGEST_SIZE) for _ in range(TEST_PROGRAMS)]
        inputs = [tuple(hole.draw(rng) for hole in example.holes) for _ in range(2)]
        outputs, agreements = self._outputs(trees, self._variables(example, inputs)), []
        for row, tree in enumerate(trees):
            with suppress(Exception):  # Arrays do not raise, so nothing can be compared.
                plain = np.ravel(runner.bind_part("", tree)(example.build(inputs[0]))).astype(float)
                agreements.append(plain.shape == outputs.shape[:1] and np.allclose(plain, outputs[:, row, 0]))
        return len(outputs) == len(example.ideal_leaves) and sum(agreements) > LEAST_AGREEMENT * len(agreements)

    def costs(self, groups: Sequence[Candidates], example: Example, inputs: Sequence[Values]) -> Costs:
        """Returns, for each candidate of each group, the fewest bits that the observation costs with any input."""
        runner = self._runner
        trees = [tree for group in groups for tree in group.trees()]
        variables = self._variables(example, inputs)
        input_bits = np.array([runner.input_bits(example, values) for values in inputs])
        batch, costs = max(1, CELLS_AT_ONCE // len(inputs)), []
        for start in range(0, len(trees), batch):
            runner.check_time()
            with runner.running_candidates(), np.errstate(all="ignore"):
                try:
                    noise = self._noise(example, self._outputs(trees[start : start + batch], variables))
                    costs.append((noise + input_bits).min(axis=1))
                except Exception:  # NumPy refuses some things for a whole array, such as a negative power.
                    costs.append(np.full(len(trees[start : start + batch]), IMPOSSIBLE))
        runner.evaluations += len(trees) * len(inputs)
        runner.runs += BATCH_RUNS * len(costs) + round(
            len(trees) * (PLANNING_RUNS + len(inputs) / 2 / self.candidates_a_run)
        )
        return np.concatenate(costs)

    def best_inputs(
        self, trees: Sequence[Tree], examples: Sequence[Example], inputs: Sequence[Sequence[Values]]
    ) -> list[list[Values]]:
        """Returns, for each program, the best of each observation's inputs. They are all run in one batch."""
        runner, best = self._runner, list[list[Values]]()
        by_example = [self._variables(*pair) for pair in zip(examples, inputs, strict=True)]
        variables = [np.concatenate(columns, axis=1) for columns in zip(*by_example, strict=True)]
        self._width = sum(map(len, inputs))
        runner.evaluations += len(trees) * self._width
        runner.runs += BATCH_RUNS + round(len(trees) * self._width / self.candidates_a_run)
        with runner.running_candidates(), np.errstate(all="ignore"):
            try:
                outputs = self._outputs(trees, variables)
            except Exception:  # NumPy refuses some things for a whole array, such as a negative power.
                return [[own[0] for own in inputs] for _ in trees]
            parts = np.split(outputs, np.cumsum([len(own) for own in inputs[:-1]]), axis=2)
            for example, own, part in zip(examples, inputs, parts, strict=True):
                costs = self._noise(example, part) + [runner.input_bits(example, values) for values in own]
                best.append([own[index] for index in costs.argmin(axis=1).tolist()])
        return list(map(list, zip(*best, strict=True)))

    def _variables(self, example: Example, inputs: Sequence[Values]) -> list[Array]:
        """Returns each of a program's arguments as one row, with a column for each input."""
        program = start_operation(self._runner)
        assert program
        self._width = len(inputs)
        states = [program.function(example.build(values)) for values in inputs]
        return [np.array([column]) for column in zip(*states, strict=True)]

    def _outputs(self, trees: Sequence[Tree], variables: Sequence[Array]) -> Array:
        """Returns the outputs, indexed by item of the output, then by program, then by input."""
        outputs = self._plan([tree[1] for tree in trees], np.arange(len(trees)))(variables)
        return outputs.reshape(-1, len(trees), self._width)

    def _plan(self, nodes: Sequence[Tree], programs: NDArray[np.intp]) -> Plan:
        """Returns the plan for nodes of one non-terminal. `programs` says which row of the variables each reads."""
        self._runner.heartbeat += 1
        rows_by_rule = defaultdict(list)
        for row, node in enumerate(nodes):
            rows_by_rule[node[0]].append(row)
        children: Children = defaultdict(lambda: ([], []))
        steps = []
        for number, rows in rows_by_rule.items():
            own_programs = programs[rows]
            steps.append((np.array(rows), self._step(number, [nodes[row] for row in rows], own_programs, children)))
        plans = {symbol: self._plan(trees, np.concatenate(owners)) for symbol, (trees, owners) in children.items()}
        dtype = DTYPES.get(self._operations[nodes[0][0]].result.origin)

        def compute(variables: Sequence[Array]) -> Array:
            self._runner.heartbeat += 1
            values = {symbol: plan(variables) for symbol, plan in plans.items()}
            results = [step(variables, values) for _, step in steps]
            shape = (len(nodes), self._width)
            whole = np.empty(shape, dtype) if dtype else np.empty((len(results[0]), *shape), results[0].dtype)
            for (rows, _), result in zip(steps, results, strict=True):
                whole[..., rows, :] = result
            return whole

        return compute

    def _step(self, number: int, nodes: list[Tree], programs: Array, children: Children) -> Step:
        """Returns the step for nodes of one rule, and adds their arguments to `children`, to be computed first."""
        operation = self._operations[number]
        function = self._functions[operation]
        if operation.kind == "variable":
            return lambda variables, values: _rows(function(variables), programs)
        arguments: list[Step] = []
        for place, (kind, hole) in enumerate(operation.parameters):
            part, own = self._productions[number].parts[place], [node[place + 1] for node in nodes]
            if hole is not None:
                arguments.append(partial(_literals, np.array(own)[:, None]))
            elif kind.is_function:
                arguments.append(partial(_closure, self._plan(own, np.arange(len(own))), programs))
            else:
                assert isinstance(part, str)
                trees, owners = children[part]
                arguments.append(partial(_computed, part, slice(len(trees), len(trees) + len(own))))
                trees += own
                owners.append(programs)
        shape = (len(nodes), self._width)
        is_list = operation.kind == "call" and operation.result.origin not in DTYPES

        def step(variables: Sequence[Array], values: dict[str, Array]) -> Array:
            result = function(*[argument(variables, values) for argument in arguments])
            return np.stack([np.broadcast_to(item, shape) for item in result]) if is_list else result

        return step

    def _noise(self, example: Example, outputs: Array) -> Costs:
        """Returns the noise's bits by program and input. Each item of the output is charged for its error's size."""
        if example not in self._prices:
            self._prices[example] = self._measured_prices(example)
        (sizes, prices), wanted = self._prices[example], np.array(example.ideal_leaves)[:, None, None]
        if np.ptp(prices[1:]) < 1e-9:  # Every error costs the same, so counting them is enough.
            wrong_items: Array = (outputs != wanted).sum(axis=0, dtype=np.int16)
            return example.ideal_bits + float(prices[1]) * wrong_items
        errors = np.nan_to_num(np.abs(outputs - wanted.astype(float)), nan=math.inf)
        return example.ideal_bits + np.interp(errors, sizes, prices).sum(axis=0)  # type: ignore[no-any-return]

    def _measured_prices(self, example: Example) -> tuple[Array, Costs]:
        """Returns sizes of error, and the bits that the noise model adds for each in the output's last item."""
        *others, last = example.ideal_leaves
        sizes = {bool: [False, True], int: sorted(set(map(math.ceil, ERRORS)))}.get(type(last), ERRORS)
        prices = []
        for size in sizes:
            wrong = last != size if type(last) is bool else last + size
            output = wrong if type(example.ideal) in DTYPES else [*others, wrong]
            prices.append(self._runner.noise_bits(example, output) - example.ideal_bits)
        return np.array(sizes, dtype=float), np.array(prices)


def _rows(variable: Array, programs: Array) -> Array:
    return variable if len(variable) == 1 else variable.take(programs, axis=0)


def _literals(column: Array, variables: Sequence[Array], values: dict[str, Array]) -> Array:
    return column


def _computed(symbol: str, rows: slice, variables: Sequence[Array], values: dict[str, Array]) -> Array:
    return values[symbol][..., rows, :]


def _closure(body: Plan, programs: Array, variables: Sequence[Array], values: dict[str, Array]) -> Callable[..., Array]:
    """Returns the lambda with this body, for all the nodes of one rule at once."""
    outer = [_rows(variable, programs) for variable in variables]
    return lambda *bound: body([*outer, *map(np.atleast_2d, bound)])
