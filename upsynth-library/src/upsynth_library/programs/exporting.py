"""Writes a learned library and its rewritten programs in the notations of two other library learners.

Stitch (Bowers and others, 2023) calls a subroutine an *abstraction*. DreamCoder (Ellis and others, 2021) calls it an
*invention*, and writes it in place as `#(lambda ...)`. In a model, a subroutine has a name and a body, an S-expression
in which `#0` is the first parameter. The model's `inputs` are the rewritten programs, and its `context` lists any
inventions that the corpus's file declared.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any

from upsynth import InputError, Model, Trees
from upsynth_library.programs.expressions import (
    INVENTION,
    application,
    count_tokens,
    parse,
    symbols_in,
    unparse,
    unused_names,
)
from upsynth_library.programs.language import Subroutine, Subroutines, expand, program_of, task_of

_PARAMETER = re.compile(r"#[0-9]+")
_STITCH_SYMBOL = re.compile(r"\$(?:0|[1-9][0-9]*)|(?![#$]|lam(?:bda)?(?:_|$))[!-'*-~]+")
"""What Stitch's parser takes for an index or a primitive: ASCII without spaces or brackets, and not its own syntax."""


def to_stitch(model: Model, nested: bool = False) -> dict[str, Any]:
    """Returns a model of `programs` as JSON data, under the keys that Stitch uses.

    `abstractions` has the arguments of each `stitch_core.Abstraction`. `name_mapping` pairs each new name with the
    invention, or other symbol that Stitch cannot read, for which it stands in `original` and `rewritten`.

    Unless `nested`, no abstraction calls another, and the largest comes first. Stitch applies each abstraction
    everywhere before it tries the next, so a small one that came first would spoil the matches of larger ones.
    """
    library = _library(model) if nested else _flattened(_library(model), model.inputs)
    trees = Trees()
    originals = [parse(trees, program_of(observation.value)) for observation in model.observations]
    leaves = [trees.labels[tree] for tree in trees.within(originals) if not trees.children[tree]]
    name_mapping = _stitch_names([str(leaf) for leaf in leaves], model.context)
    names: dict[Hashable, str] = {symbol: name for name, symbol in name_mapping}
    names |= dict.fromkeys(Trees.BINDERS, "lam")
    reordered_calls: dict[Hashable, int] = {}

    def printed(tree: int, parameters: dict[Hashable, str]) -> str:
        return unparse(trees, tree, inline=reordered_calls, names=names | parameters if parameters else names)

    abstractions = []
    for name, body in library:
        tree = parse(trees, body)
        # Stitch numbers the parameters as it meets them from the right, and rejects an abstraction that does not.
        symbols = reversed(symbols_in(printed(tree, {})))
        parameters = list(dict.fromkeys(filter(_PARAMETER.fullmatch, symbols)))
        renumbered = printed(tree, {parameter: f"#{number}" for number, parameter in enumerate(parameters)})
        abstractions.append({"name": name, "body": renumbered, "arity": len(parameters)})
        # From now on, a call is printed through a template that puts its arguments in the new order.
        reordered = ("reordered", name)
        names[reordered] = name
        reordered_calls[name] = application(trees, trees.add(reordered), list(map(trees.add, parameters)))
    return {
        "abstractions": abstractions,
        "original": [printed(tree, {}) for tree in originals],
        "rewritten": [printed(parse(trees, program), {}) for program in model.inputs],
        "tasks": _task_names(model),
        "name_mapping": name_mapping,
    }


def _flattened(library: Subroutines, programs: Sequence[str]) -> Subroutines:
    """Returns the subroutines that the programs call directly, with their own calls expanded, largest first."""
    called = {symbol for program in programs for symbol in symbols_in(program)}
    flat = [Subroutine(name, expand(body, library)) for name, body in library if name in called]
    return tuple(sorted(flat, key=lambda subroutine: -count_tokens(_PARAMETER.sub("", subroutine.body))))


def _stitch_names(symbols: Sequence[str], declared: Sequence[str]) -> list[list[str]]:
    """Returns pairs of a new name and a symbol, shortest symbol first, as Stitch's functions need them.

    The inventions that DreamCoder's file `declared` get the names that `stitch_core.from_dreamcoder` gives them.
    """
    if clash := set(symbols).intersection(Trees.BINDERS):
        raise InputError(f"Stitch cannot read {min(clash)} without a body; rename that symbol in the corpus")
    names = {text: f"dreamcoder_abstraction_{number}" for number, text in enumerate(sorted(declared, key=len))}
    unreadable = [symbol for symbol in symbols if symbol not in names and not _STITCH_SYMBOL.fullmatch(symbol)]
    names |= zip(unreadable, unused_names("symbol_", set(symbols)), strict=False)
    return [[names[symbol], symbol] for symbol in sorted(names, key=len)]


def to_dreamcoder(model: Model) -> dict[str, Any]:
    """Returns a model of `programs` as JSON data in the layout of DreamCoder's frontiers.

    Each subroutine is an invention, `#(lambda ...)`, with a lambda for each parameter. The grammar's `productions`
    list the corpus's earlier inventions, and then the new ones, which also have their `name` in the model.
    """
    library = _library(model)
    trees = Trees()
    names: dict[Hashable, str] = dict.fromkeys(Trees.BINDERS, "lambda")
    used = [symbol for observation in model.observations for symbol in symbols_in(program_of(observation.value))]
    earlier = dict.fromkeys(symbol for symbol in [*model.context, *used] if symbol.startswith(INVENTION))
    productions = [{"expression": invention} for invention in earlier]
    for name, body in library:
        pattern = parse(trees, body)
        arity = trees.arity[pattern]
        term = trees.fill(pattern, [trees.add(f"${index}") for index in reversed(range(arity))])
        for _ in range(arity):
            term = trees.add("lambda", (term,))
        names[name] = "#" + unparse(trees, term, names=names)
        productions.append({"expression": names[name], "name": name})
    frontiers: dict[str, list[dict[str, str]]] = {}
    for task, program in zip(_task_names(model), model.inputs, strict=True):
        frontiers.setdefault(task, []).append({"program": unparse(trees, parse(trees, program), names=names)})
    return {
        "DSL": {"productions": productions},
        "frontiers": [{"task": task, "programs": programs} for task, programs in frontiers.items()],
    }


def _library(model: Model) -> Subroutines:
    if model.domain.name != "programs":
        raise InputError(f"only a model of programs can be exported, and this is one of {model.domain.name}")
    library: Subroutines = model.program.args[0]
    return library


def _task_names(model: Model) -> list[str]:
    """Returns each program's task. A program that has none is a task of its own, under its observation's name."""
    return [
        observation.name if (task := task_of(observation.value)) is None else str(task)
        for observation in model.observations
    ]
