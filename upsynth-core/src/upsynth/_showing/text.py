"""Formats a learned model, or its explanation of an observation, as text and as JSON.

A `Model` has one program, and perhaps alternatives: other short programs, each with its posterior probability. A
`Mixture` has several programs, called components, and assigns each observation to one of them. The total bits of either
are those of the programs, of the observations' hidden inputs, and of the noise that is left.
"""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from attrs import asdict

from upsynth._data.codec import readable
from upsynth._data.escaping import one_line, plain, plain_row
from upsynth._data.wording import counted
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._model.using import Explanation, components_of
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
    if model.coverage is None:
        held = "The shares are among the programs that the search met. It may have missed likely ones."
    else:
        rounded_down = math.floor(1000 * model.coverage) / 1000
        held = f"The alternatives hold at least {rounded_down:.1%} of the posterior."
    if (count := len(model.alternatives)) > MOST_ALTERNATIVES_SHOWN:
        return f"Only the first {MOST_ALTERNATIVES_SHOWN} of {count:,} are shown; --json lists them all. {held}"
    return held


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
    lines = [f"No program explains {counted(count, 'observation')}:"]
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
        f"{counted(count, 'observation')}, {model.seconds:.2f} s{tried}",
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
    keys = dict(model.details.json)
    if alternatives:
        keys |= {"alternatives": alternatives, "coverage": model.coverage}
    if model.is_mixture_of_one:
        keys |= _mixture_keys([model], [total_count(model.observations)], [0] * len(model.observations))
    return keys


def summary(model: Model | Mixture) -> dict[str, Any]:
    """Returns a model as the JSON object that `--json` prints."""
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
        "bits": {"total": model.bits.total, **asdict(model.bits), "lower_bound": model.lower_bound},
        "settings": readable(model.settings),
        "overrides": [override.name for override in model.domain.overrides],
        "notes": list(model.notes),
    }


def explanation_record(model: Model | Mixture, value: Any, found: Explanation) -> dict[str, Any]:
    """Returns the explanation of an observed value as the JSON object that `explain --json` lists."""
    source = components_of(model)[found.component or 0]
    is_possible = found.bits is not None
    hidden = shown_input(source, value, found.input) if is_possible else None
    record = {"name": found.name, "input": hidden, "bits": found.bits}
    if isinstance(model, Mixture):
        record |= {"component": found.component, "program": source.text if is_possible else None}
    return record


def show_explanation(record: dict[str, Any]) -> str:
    """Returns a result of `explanation_record` as a row of a table."""
    is_mixture = "component" in record
    if record["bits"] is None:
        cause = "no program can produce it" if is_mixture else "the program cannot produce it"
        return plain_row([record["name"], cause])
    program = [f"[{record['component']}] {record['program']}"] if is_mixture else []
    return plain_row([record["name"], f"{record['bits']:.2f} bits", *program, as_text(record["input"])])


def shown_input(model: Model, value: Any, hidden: Any) -> Any:
    """Returns a hidden input as JSON data, through the hook `upsynth_show_input` if the domain has it."""
    shown = model.domain.call("upsynth_show_input", model=model, value=value, hidden=hidden)
    return readable(hidden if shown is None else shown)


def as_text(data: Any) -> str:
    """Returns JSON data as one line of text. A string is returned as it is, without quotes."""
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
