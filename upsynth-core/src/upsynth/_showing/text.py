"""Results as text and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from upsynth._data.codec import readable
from upsynth._data.escaping import one_line, plain
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._objective.counts import total_count

MOST_UNEXPLAINED_SHOWN = 10
MOST_ALTERNATIVES_SHOWN = 100
LONGEST_VALUE_SHOWN = 100
"""In characters."""


def verdict(model: Model | Mixture) -> str:
    """Returns a line that says whether the program is proven."""
    if model.status == "optimal":
        return "optimal: proven that no description within the grammar's bounds is shorter"
    bound = "" if model.lower_bound is None else f"; none is shorter than {model.lower_bound:,.2f} bits"
    return f"best-found: a shorter description may exist{bound}"


ENDINGS = {
    "finished": "finished",
    "time-out": "stopped by the time-out; try a longer --timeout",
    "interrupt": "stopped by an interrupt",
    "failure": "stopped by a failure",
}
"""The wording for each value of `Model.stopped`."""


def ending(model: Model | Mixture) -> str:
    """Returns a line on how the answer was found and why the search stopped, or "" if that is unknown."""
    return f"route: {model.route}; {ENDINGS[model.stopped]}" if model.stopped else ""


def coverage(model: Model) -> str:
    """Returns a sentence on how much of the posterior the model's alternatives hold."""
    count = len(model.alternatives)
    unshown = f"Only the first {MOST_ALTERNATIVES_SHOWN} of {count:,} are shown; --json lists them all. "
    if model.coverage is None:
        held = "The shares are among the programs that the search met. It may have missed likely ones."
    else:
        held = f"The alternatives hold at least {math.floor(1000 * model.coverage) / 1000:.1%} of the posterior."
    return unshown * (count > MOST_ALTERNATIVES_SHOWN) + held


def _alternatives(model: Model) -> str:
    """Returns the model's alternative programs as a table, or "" if it has none."""
    lines = ["The shortest programs that behave differently, with their shares of the probability:"]
    for alternative in model.alternatives[:MOST_ALTERNATIVES_SHOWN]:
        figures = f"{alternative.weight:7.1%} {alternative.bits.total:10,.2f} bits  "
        equivalents = f"  (and {len(alternative.equivalents):,} equivalent)" if alternative.equivalents else ""
        lines.append(figures + alternative.text.replace("\n", "\n" + " " * len(figures)) + equivalents)
    return "\n".join([*lines, coverage(model)]) if model.alternatives else ""


def _unexplained(mixture: Mixture) -> str:
    """Returns a list of the first observations that no program of a mixture explains, or "" if there are none."""
    count = len(mixture.unexplained)
    lines = [f"No program explains {count:,} observation{'s' * (count != 1)}:"]
    for observation in mixture.unexplained[:MOST_UNEXPLAINED_SHOWN]:
        lines.append(one_line(f"{observation.name}  {as_text(readable(observation.value))[:LONGEST_VALUE_SHOWN]}"))
    if count > MOST_UNEXPLAINED_SHOWN:
        lines.append(f"and {count - MOST_UNEXPLAINED_SHOWN:,} more; --json and --report list them")
    return "\n".join(lines) if count else ""


def show(model: Model | Mixture) -> str:
    """Returns a model as text: its program, what its domain says about it, and where the bits go."""
    bits, count = model.bits, total_count(model.observations)
    tried = f", {model.programs_tried:,} programs tried" if model.programs_tried else ""
    footer = [
        f"{bits.total:,.2f} bits = {bits.program:,.2f} program + {bits.inputs:,.2f} inputs + {bits.noise:,.2f} noise",
        verdict(model),
        f"{count:,} observation{'s' * (count != 1)}, {model.seconds:.2f} s{tried}",
        ending(model),
        *(f"override: {override.name}" for override in model.domain.overrides),
    ]
    notes = "\n".join(map(one_line, model.notes))
    extras = [_unexplained(model)] if isinstance(model, Mixture) else [model.details.text, _alternatives(model)]
    blocks = [model.text, *extras, notes, "\n".join(filter(None, footer))]
    return plain("\n\n".join(block.rstrip() for block in blocks if block))


def _mixture_keys(
    components: Sequence[Model], sizes: Sequence[int], assignments: Sequence[int | None]
) -> dict[str, Any]:
    programs = [
        {**part.details.json, "program": part.text, "observations": size, "bits": part.bits.total}
        for part, size in zip(components, sizes, strict=True)
    ]
    return {"programs": programs, "assignments": assignments}


def _own_keys(model: Model | Mixture) -> dict[str, Any]:
    """Returns the keys of `--json` that depend on the domain, or on the kind of model."""
    if isinstance(model, Mixture):
        return _mixture_keys(model.components, model.sizes, model.assignments)
    alternatives = [
        {"program": alternative.text, "bits": alternative.bits.total, "weight": alternative.weight}
        for alternative in model.alternatives
    ]
    as_mixture = {}
    if model.is_mixture_of_one:
        as_mixture = _mixture_keys([model], [total_count(model.observations)], [0] * len(model.observations))
    return {
        **model.details.json,
        **({"alternatives": alternatives, "coverage": model.coverage} if alternatives else {}),
        **as_mixture,
    }


def summary(model: Model | Mixture) -> dict[str, Any]:
    """Returns a model as the JSON object that `--json` prints."""
    bits = model.bits
    return {
        **_own_keys(model),
        "domain": model.domain.name,
        "program": model.text,
        "status": model.status,
        "stopped": model.stopped,
        "route": model.route,
        "observations": total_count(model.observations),
        "seconds": model.seconds,
        "programs_tried": model.programs_tried,
        "bits": {
            "total": bits.total,
            "program": bits.program,
            "inputs": bits.inputs,
            "noise": bits.noise,
            "lower_bound": model.lower_bound,
        },
        "settings": readable(model.settings),
        "overrides": [override.name for override in model.domain.overrides],
        "notes": list(model.notes),
    }


def shown_input(model: Model, value: Any, hidden: Any) -> Any:
    """Returns a hidden input as JSON data, through the hook `upsynth_show_input` if the domain has it."""
    shown = model.domain.call("upsynth_show_input", model=model, value=value, hidden=hidden)
    return readable(hidden if shown is None else shown)


def as_text(data: Any) -> str:
    """Returns JSON data as one line of text. A string is returned as it is, without quotes."""
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
