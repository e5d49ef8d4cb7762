"""Seals: hashes in a model file that tell whether its proof of optimality still applies.

A proof holds only for the problem that was solved. So a seal has a hash of the file's content, of the grammar, and of
the domain's hooks (the plugin functions that define meanings and costs). An opened model is scored again, and keeps its
proof only if all of these are unchanged. Saved files hold these hashes, so what goes into them must not change.
"""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from upsynth._domain.domain import hooks_of
from upsynth._domain.fingerprint import Fingerprint, short_digest, source
from upsynth._domain.hookspecs import REQUIRED
from upsynth._domain.plugin_files import neighbours
from upsynth._language.grammar import Part
from upsynth._language.holes import Choice, Opaque, Subset
from upsynth._language.spaces import holes_of
from upsynth._model.model import Alternative, Model, weighted
from upsynth._model.verifying import unproven
from upsynth._objective.bits import TOLERANCE, is_same_total
from upsynth._objective.counts import CountedValues

PROBES = 4
"""The noise model is hashed by its costs for this many observations, each under each one's output."""
VERIFIED_SINCE = 3
"""The first file format whose proofs were verified when they were made. An earlier one's are verified on opening."""
_BYTECODE = f"bytecode {sys.version_info.major}.{sys.version_info.minor}"
_REASON_IF_CHANGED = {
    "file": "the file has been edited",
    "grammar": "the grammar or its bounds have changed",
    **dict.fromkeys(["hooks", _BYTECODE, "source"], "the domain's hooks have changed, or something that they use has"),
}


def seal(model: Model, content: str, stores_result: bool = False, with_source: bool = True) -> dict[str, str]:
    """Returns hashes of the file's `content` and, if it has a bound or a stored result, of the grammar and hooks.

    Without `with_source`, it leaves out the hash for which the source of every reachable function must be read.
    """
    parts: dict[str, Any] = {"file": [content]}
    if stores_result or model.lower_bound is not None:
        parts |= {"grammar": _grammar(model), "hooks": _hooks(model)}
    digests = {name: short_digest(list(part)) for name, part in parts.items()}
    if model.lower_bound is not None:
        # Bytecode is what really ran, but only the source can be compared under another release of Python.
        digests[_BYTECODE] = model.fingerprint or Fingerprint(model.domain).total()
        if with_source:
            digests["source"] = Fingerprint(model.domain, source).total()
    return digests


def scored_again(model: Model, content: str, sealed: dict[str, str], version: int) -> Model:
    """Returns the model as it is if its seal and its bits still hold, and otherwise with new bits, no proof and a note.

    `sealed` is the seal in the file, whose format is `version`. Raises ValueError if the model no longer fits.
    """
    values = CountedValues.of(model.observations)
    bits = model.objective.score(model.program, model.inputs, values)
    if bits.program == math.inf:
        raise ValueError("the program is outside the grammar")
    if bits.total == math.inf:
        raise ValueError("the program and inputs no longer give the data")

    compared = ["file", "grammar", "hooks"] if version > 1 else []  # Format 1 has no seal.
    if version >= VERIFIED_SINCE:
        compared.append(_BYTECODE if _BYTECODE in sealed else "source")
    today = seal(model, content, with_source="source" in compared)
    changed = [name for name in compared if name in today and sealed.get(name) != today[name]]
    if reasons := _reasons_to_doubt(model, bits.total, changed, version):
        alternatives = []
        for alternative in model.alternatives:
            with suppress(Exception):  # An alternative that no longer fits is left out.
                alternatives.append(_alternative_scored_again(model, alternative, values))
        note = f"The model was scored again, and nothing is proven of it: {'; '.join(reasons)}."
        return unproven(evolve(model, bits=bits, alternatives=weighted(alternatives)), note)
    return evolve(model, fingerprint=today[_BYTECODE]) if _BYTECODE in today else model


def _reasons_to_doubt(model: Model, total: float, changed: list[str], version: int) -> list[str]:
    """Returns why a saved result no longer stands, given its `total` bits today and the hashes that have `changed`."""
    reasons = list(dict.fromkeys(_REASON_IF_CHANGED[name] for name in changed))
    if not is_same_total(total, model.bits.total):
        reasons.append(f"it was saved at {model.bits.total:,.2f} bits")
    elif model.status == "optimal" and (model.lower_bound or 0) < total - 2 * TOLERANCE:
        reasons.append("the file has no bound to back its status")
    if not reasons and model.lower_bound is not None and version < VERIFIED_SINCE:
        from upsynth._model.earlier_proofs import objection  # This loads every engine.

        if reason := objection(model):
            reasons.append(reason)
    return reasons


def _alternative_scored_again(model: Model, alternative: Alternative, values: CountedValues) -> Alternative:
    """Returns a runner-up program with today's bits.

    The inputs of its equivalents (programs that behave alike) are not saved. So they are scored on its own inputs, and
    dropped if their noise then differs from its own.
    """
    bits = model.objective_of(alternative.sketch).score(alternative.program, alternative.inputs, values)
    equivalents = []
    for other in alternative.equivalents:
        with suppress(Exception):
            scored = model.objective_of(other.sketch).score(other.program, alternative.inputs, values)
            if is_same_total(scored.noise, bits.noise) and scored.total < math.inf:
                equivalents.append(other._replace(total=scored.total))
    return evolve(alternative, bits=bits, equivalents=tuple(equivalents))


def _grammar(model: Model) -> Iterator[Any]:
    """Yields a description of every sketch (a grammar with bounds) and each of its rules, for hashing."""
    for sketch in model.domain.sketches(model.settings, model.context):
        yield sketch.name, sketch.depth, f"{sketch.floor:.6f}"
        for symbol, rules in sketch.grammar.productions.items():
            for rule in rules:
                yield symbol, rule.name, f"{sketch.grammar.choice_bits(symbol, rule):.6f}", *map(_part, rule.parts)


def _part(part: Part) -> Any:
    """Returns a description of a rule's part (a non-terminal, or a hole for a constant) that is the same in every run.

    Options such as sets may print differently each time, so only simple ones are listed. Their costs stand for the
    rest.
    """
    if isinstance(part, Choice | Subset):
        priced = part.priced if isinstance(part, Choice) else part.costs.items()
        simple = sorted(repr(option) for option, _ in priced if isinstance(option, str | int | float | None))
        return simple, len(priced), f"{math.fsum(cost for _, cost in priced):.6f}"
    if isinstance(part, str | Opaque):
        return part if isinstance(part, str) else "opaque"
    return [_stable(getattr(part, name)) for name in inspect.signature(type(part)).parameters]


def _stable(value: Any) -> Any:
    """Returns a field of a hole without what may vary between runs: a float's last digits, or an alphabet's order."""
    if isinstance(value, float):
        return f"{value:.6f}"
    return sorted(value) if isinstance(value, str | tuple) else value


def _hooks(model: Model) -> Iterator[Any]:
    """Yields the required hooks' source code, and a few of their answers, which reflect any state of their object."""
    for plugin in (model.domain.plugin, *model.domain.overrides):
        hooks = vars(hooks_of(plugin.hooks))
        sources = {text for name in REQUIRED if name in hooks for text in _sources(hooks[name], plugin.distribution)}
        yield sorted(sources)
    objective, values = model.objective, [observation.value for observation in model.observations[:PROBES]]
    yield [list(map(_part, holes_of(objective.prior.space_for(value)))) for value in values]
    for output in map(objective.runner(model.program), model.inputs[:PROBES]):
        for value in values:
            with suppress(Exception):  # An output need not suit another observation.
                yield f"{objective.noise_bits(value, output):.6f}"


def _sources(hook: Any, distribution: str | None) -> list[str]:
    """Returns the source code that stands for a hook.

    For an installed `distribution`, that is its whole package. For a plugin file, it is that file and the modules
    beside it that it mentions. Otherwise it is the function alone.
    """
    function = inspect.unwrap(getattr(hook, "func", hook))  # `func` looks through a `functools.partial`.
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and not distribution and hasattr(module, "origin"):
        _, plugin_source = module.origin  # A plugin file's module keeps the bytes from which it was loaded.
        folder = Path(str(module.__file__)).resolve().parent
        beside = (Path(str(other.__file__)) for other in neighbours(folder).values())
        mentioned = [file for file in beside if file.is_file() and file.stem.encode() in plugin_source]
        return [repr(content.splitlines()) for content in (plugin_source, *map(Path.read_bytes, mentioned))]
    files: list[Path] = []
    if module and distribution:
        package = sys.modules[module.__name__.partition(".")[0]]
        files = [file for folder in getattr(package, "__path__", ()) for file in Path(folder).rglob("*.py")]
        files = files or [Path(str(module.__file__))]
    with suppress(OSError, TypeError):  # A hook that was typed at a prompt has no source.
        return [repr(file.read_bytes().splitlines()) for file in files] or [inspect.getsource(function)]
    return []
