"""`Language` turns annotated Python functions into a domain, whose programs are their well-typed expressions.

A domain tells upsynth what to search through *hooks*, the methods named `upsynth_...`: its grammar, what each rule
means, the noise between a program's output and an observed one, and the space of a program's inputs. A *hole*, such as
`Integer(0, 9)`, is a set of values from which the search picks one. This module checks the user's arguments and data,
and supplies the hooks.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from upsynth import noise as noise_models
from upsynth._data.codec import readable
from upsynth._data.datasets import Dataset
from upsynth._data.lines import read_lines
from upsynth._domain.domain import HookProvider, suggestion
from upsynth._domain.hookspecs import hookimpl
from upsynth._domain.randomness import makes_choices
from upsynth._errors import DomainError, InputError
from upsynth._language.grammar import Sketch
from upsynth._language.holes import Choice, Hole
from upsynth._language.programs import Node
from upsynth._language.spaces import Prior, fill, holes_of
from upsynth._objective.description_length import NoiseModel
from upsynth._objective.distributions import bulk_bits
from upsynth._objective.running import Denotation, Machine
from upsynth._typed.lifting import Lifter
from upsynth._typed.meanings import derive_denotation
from upsynth._typed.parsing import as_tuples, parse
from upsynth._typed.rules import CONDITIONAL, RECURSE, START, Specification, derive_grammar
from upsynth._typed.signatures import Signature, annotated_hole, is_name, read_signature
from upsynth._typed.types import Type, converter, is_value_of, read_type, type_of_hole

if TYPE_CHECKING:
    from upsynth._model.model import Model

DEFAULT_ERROR_RATE = 0.01
"""Under the default noise model, the probability that an output, or one item of it, is wrong."""
DEFAULT_INPUT_NAME = "x"
MOST_REJECTIONS = 10_000
"""How many random inputs `sample` tries before it gives up on a program that keeps raising."""


class Language(HookProvider):
    """The programs that can be built from some typed functions. It is a domain: pass it to `learn`.

    An observation is a pair of an input and an output, or only an output if the language has no `input`.

    - `functions` are pure functions with annotations, or a dict from names to such functions. They may call `flip`
      and `choose`.
    - `input` is the type of the known input, or a dict from several inputs' names to their types.
    - `hidden` maps names to holes: further inputs, whose values for each observation are inferred.
    - `definitions` maps names to functions. A program first calls each, and its body may use the result many times.
    - `constants` maps a type to a hole, or to a list of values.
    - `weights` maps a function, or its name, to how likely it is beside others of its type. The default is 1.
    - `noise` compares an observed output with the program's. By default lists and strings get `noise.edits`, and
      other types `noise.exceptions`.
    - `recursion` is how deeply a program may call itself.
    - `nesting` bounds the types that type variables make: 2 allows `list[list[int]]`.
    - `variables` is how many lambda variables may be in scope at once.
    """

    def __init__(
        self,
        functions: Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]],
        *,
        output: Any,
        input: Any = None,
        hidden: Mapping[str, Any] | None = None,
        definitions: Mapping[str, Callable[..., Any]] | None = None,
        constants: Mapping[Any, Hole | Iterable[Any]] | None = None,
        weights: Mapping[Any, float] | None = None,
        noise: NoiseModel | None = None,
        recursion: int = 0,
        nesting: int = 2,
        variables: int = 3,
    ) -> None:
        callable_anywhere, definitions = _by_name(functions), definitions or {}
        self.functions = _by_name(definitions.values(), callable_anywhere)
        """Each function by its name. A printed program runs in a copy of this dict."""
        self._has_named_inputs = isinstance(input, Mapping)
        inputs, hidden = _named_inputs(input), hidden or {}
        self._holes = {name: annotated_hole(hole) or hole for name, hole in hidden.items()}
        self._noise, self._recursion = noise, recursion
        self._specification = Specification(
            signatures=tuple(read_signature(name, function) for name, function in callable_anywhere.items()),
            inputs=tuple((name, _data_type(f"the input {name!r}", kind)) for name, kind in inputs.items()),
            hidden=tuple(
                (name, _data_type(f"the hidden input {name!r}", hole, is_hole=True)) for name, hole in hidden.items()
            ),
            definitions=tuple((name, _definition(function)) for name, function in definitions.items()),
            output=_data_type("the output", output),
            constants=tuple(_constants(kind, values) for kind, values in (constants or {}).items()),
            weights=tuple(self._weight(function, weight) for function, weight in (weights or {}).items()),
            recursive=recursion > 0,
            nesting=nesting,
            most_variables=variables,
        )
        self._require_sound_arguments()
        derive_grammar(self._specification)  # Faults are reported where the language is written.

    def parse(self, text: str) -> Node:
        """Returns the program that prints as this text. Raises `InputError` if the language has none."""
        return parse(self._specification, text)

    def bits(self, text: str) -> float:
        """Returns the description length of the program that prints as this text."""
        return self.upsynth_grammar().program_bits(self.parse(text))

    def function(self, text: str) -> Callable[..., Any]:
        """Returns the program that prints as this text, as a function of its inputs and then its hidden inputs."""
        run = Machine(self.upsynth_grammar().grammar, self.upsynth_denotation()).function(self.parse(text))
        names = [name for name, _ in self._specification.arguments]
        return lambda *values: run(dict(zip(names, values, strict=True)))

    @hookimpl
    def upsynth_grammar(self) -> Sketch:
        return Sketch(derive_grammar(self._specification).grammar, concrete_only=True)

    @hookimpl
    def upsynth_denotation(self) -> Denotation:
        denotation = derive_denotation(self._specification, self.functions, self._recursion)
        # The search finds the faster way to run random programs by this attribute.
        vars(denotation[START])["upsynth_lifter"] = partial(Lifter.for_language, self._specification, self._recursion)
        return denotation

    @hookimpl
    def upsynth_noise_model(self, context: Any) -> NoiseModel:
        """Compares outputs alone. A missing one costs nothing. `context` is what `upsynth_context` returned."""
        compare = self._noise or _default_noise(self._specification.output, context)
        has_input = bool(self._specification.inputs)
        convert = converter(self._specification.output)

        def bits(value: Any, output: Any) -> Any:
            observed = value[1] if has_input else value
            return 0.0 if observed is None else compare(convert(observed), output)

        def bulk(values: Sequence[Any], outputs: Sequence[Any]) -> Any:
            return bulk_bits(compare, list(map(self._output_of, values)), outputs)

        vars(bits)["upsynth_bulk"] = bulk  # Compares many observations with many outputs at once.
        return bits

    @hookimpl
    def upsynth_input_prior(self) -> Prior:
        return Prior(self._input_space)

    @hookimpl
    def upsynth_context(self, dataset: Dataset) -> float:
        """Checks the data's types. Returns the bits that the default noise model needs to spell out one item."""
        for observation in dataset.observations:
            if fault := self._fault(observation.value):
                raise InputError(f"observation {observation.name}: {fault}")
        outputs = [self._output_of(observation.value) for observation in dataset.observations]
        if all(output is None for output in outputs):
            raise InputError("no observation has an output, so there is nothing to learn from")
        return _item_bits(self._specification.output, [output for output in outputs if output is not None])

    @hookimpl
    def upsynth_read(self, paths: Sequence[Path], context: Any) -> Dataset:
        """Reads JSON Lines of {"input": ..., "output": ...}. Data for a learned model may lack the output."""
        return read_lines(paths, lambda line: self._read_line(line, context is not None), (".jsonl", ".json"))

    @hookimpl
    def upsynth_sample(self, model: Model, rng: Random) -> Any:
        """Returns the program's output on the input of a random observation, with new hidden inputs."""
        for _ in range(MOST_REJECTIONS):
            value = rng.choice(model.observations).value
            space = self._input_space(value)
            hidden = fill(space, (hole.draw(rng) for hole in holes_of(space)))
            try:
                output = as_tuples(model.objective.run(model.program, hidden))
            except Exception:  # A run that raises is impossible.
                continue
            return (value[0], output) if self._specification.inputs else output
        return None

    @hookimpl
    def upsynth_write(self, values: Sequence[Any]) -> Mapping[str, bytes]:
        keys = ("input", "output") if self._specification.inputs else ("output",)
        records = (dict(zip(keys, value if len(keys) == 2 else [value], strict=True)) for value in values)
        return {"samples.jsonl": "".join(json.dumps(readable(record)) + "\n" for record in records).encode()}

    def _inputs_of(self, value: Any) -> Sequence[Any]:
        """Returns an observation's known inputs. Several come as a tuple, and one comes by itself."""
        count = len(self._specification.inputs)
        if count == 0:
            return ()
        return [value[0]] if count == 1 else value[0]

    def _output_of(self, value: Any) -> Any:
        return value[1] if self._specification.inputs else value

    def _input_space(self, value: Any) -> dict[str, Any]:
        """Returns each of a program's arguments by name: a known input's value, or a hidden input's hole."""
        if fault := self._shape_fault(value):
            raise InputError(fault)
        names = (name for name, _ in self._specification.inputs)
        return dict(zip(names, self._inputs_of(value), strict=True)) | self._holes

    def _shape_fault(self, value: Any) -> str | None:
        """Returns a message if the value is not a pair with the right number of inputs."""
        inputs = self._specification.inputs
        if inputs and not (isinstance(value, tuple | list) and len(value) == 2):
            return f"expected a pair of an input and an output, not {value!r:.60}"
        if len(inputs) > 1 and not (isinstance(value[0], tuple | list) and len(value[0]) == len(inputs)):
            return f"expected a value for each of the inputs {', '.join(name for name, _ in inputs)}"
        return None

    def _fault(self, value: Any) -> str | None:
        """Returns a message if the value is not an observation of this language's types."""
        if fault := self._shape_fault(value):
            return fault
        for given, (_, kind) in zip(self._inputs_of(value), self._specification.inputs, strict=True):
            if not is_value_of(given, kind):
                return f"the input {json.dumps(readable(given)):.60} is not of type {kind}"
        output, kind = self._output_of(value), self._specification.output
        is_sequence = isinstance(output, tuple | list) and kind.origin is list
        known = [item for item in output if item is not None] if is_sequence else output
        if output is not None and not is_value_of(known, kind):
            return f"the output {json.dumps(readable(output)):.60} is not of type {kind}"
        return None

    def _read_line(self, line: str, may_lack_output: bool) -> Any:
        """Returns the observation on a line of JSON. Raises ValueError with the reason if there is none."""
        names = [name for name, _ in self._specification.inputs]
        form = '{"input": ..., "output": ...}' if names else '{"output": ...}'
        try:
            record = json.loads(line)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"is not JSON ({getattr(error, 'msg', 'too deep')}); write {form} on each line") from error
        if not isinstance(record, dict) or ("input" if names else "output") not in record:
            raise ValueError(f"expected {form} on each line")
        given, output = record.get("input"), record.get("output")
        if output is None and not (may_lack_output and names):
            raise ValueError('has no "output"; only `upsynth complete` reads a line without one')
        if self._has_named_inputs and isinstance(given, dict) and given.keys() == set(names):
            given = [given[name] for name in names] if len(names) > 1 else given[names[0]]
        if fault := self._fault(value := (given, output) if names else output):
            raise ValueError(fault)
        return as_tuples(value)

    def _weight(self, function: Any, weight: float) -> tuple[str, float]:
        """Returns a function's name and its weight, once both are checked."""
        name = next((name for name, known in self.functions.items() if known is function), function)
        if name not in (names := [*self.functions, CONDITIONAL, RECURSE]):
            raise DomainError(
                f"Language: there is a weight for {name!r}, but no such function; {suggestion(str(name), names)}"
            )
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise DomainError(f"Language: the weight of {name!r} must be a number of zero or more, not {weight!r}")
        return name, float(weight)

    def _require_sound_arguments(self) -> None:
        """Raises `DomainError` if names clash, or if the options make no sense together."""
        specification = self._specification
        taken = [*self.functions, RECURSE] if specification.recursive else list(self.functions)
        names = [*taken, *(name for name, _ in (*specification.arguments, *specification.definitions))]
        for name in names:
            if not is_name(name) or names.count(name) > 1:
                raise DomainError(f"Language: {name!r} is not a Python name, or names two things; rename one")
        if specification.recursive and not specification.inputs and not makes_choices(self.functions.values()):
            raise DomainError("Language: recursion needs an `input` for the program to call itself on, or a `flip`")
        if self._noise is None and any(part.origin is float for part in specification.output.walk()):
            raise DomainError("Language: an output of floats needs a noise model, such as noise=noise.gaussian(0.1)")


def _named_inputs(annotation: Any) -> Mapping[str, Any]:
    if isinstance(annotation, Mapping):
        return annotation
    return {} if annotation is None else {DEFAULT_INPUT_NAME: annotation}


def _definition(function: Callable[..., Any]) -> Signature:
    signature = read_signature(getattr(function, "__name__", repr(function)), function)
    if any(kind.variables for kind in signature.types):
        raise DomainError(f"Language: the function {signature.name!r} defines a name, so it can have no type variable")
    return signature


def _by_name(functions: Any, known: Mapping[str, Callable[..., Any]] = {}) -> dict[str, Callable[..., Any]]:
    """Returns the functions by their names, after those that are `known`."""
    if isinstance(functions, Mapping):
        return dict(functions)
    named = dict(known)
    for function in functions:
        name = getattr(function, "__name__", repr(function))
        if named.setdefault(name, function) is not function:
            raise DomainError(f"Language: two functions are named {name!r}; rename one, or pass a dict of names")
    return named


def _data_type(what: str, annotation: Any, is_hole: bool = False) -> Type:
    """Returns the type of an annotation, or of a hole's values. `what` names it in an error."""
    try:
        kind = type_of_hole(annotation) if is_hole and not annotated_hole(annotation) else read_type(annotation)
        if kind.variables or any(part.is_function for part in kind.walk()):
            raise ValueError("it cannot be a type variable or a function")
    except ValueError as error:
        raise DomainError(f"Language: cannot use {what}: {error}") from error
    return kind


def _constants(annotation: Any, values: Hole | Iterable[Any]) -> tuple[Type, Hole]:
    """Returns the type of some constants, and a hole that holds them."""
    kind = _data_type("the type of a constant", annotation)
    hole = values if isinstance(values, Hole) else Choice(map(as_tuples, values))
    examples = hole.options if isinstance(hole, Choice) else [hole.draw(Random(0))] if hole.count() > 0 else []
    if not examples or not all(is_value_of(example, kind) for example in examples):
        raise DomainError(f"Language: the constants for {kind} must be one or more values of that type")
    return kind, hole


def _is_sequence(kind: Type) -> bool:
    return kind.origin in (str, list) or (kind.origin is tuple and kind.arguments[-1].origin is Ellipsis)


def _default_noise(output: Type, item_bits: float) -> NoiseModel:
    model = noise_models.edits if _is_sequence(output) else noise_models.exceptions
    return model(DEFAULT_ERROR_RATE, item_bits)


def _item_bits(kind: Type, outputs: Sequence[Any]) -> float:
    """Returns the bits to name one item of a sequence, or one other output, among those that the data could hold."""
    items = [item for output in outputs for item in output] if _is_sequence(kind) else outputs
    items = [item for item in items if item is not None]
    if items and all(type(item) is int for item in items):
        return math.log2(max(items) - min(items) + 2)  # The range, and one more for any other number.
    # Spelling out a value takes longer the more it holds, even if the data has few of them.
    sizes = [len(item) for item in items if isinstance(item, str | tuple | list | set | frozenset | dict)]
    mean_size = sum(sizes) / len(sizes) if sizes else 1.0
    return math.log2(len(set(map(repr, items))) + 1) * max(1.0, mean_size)
