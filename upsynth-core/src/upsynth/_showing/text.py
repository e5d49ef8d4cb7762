"""Results as text and as JSON."""

from __future__ import annotations

import json
from typing import Any

from upsynth._data.codec import readable
from upsynth._data.escaping import one_line
from upsynth._model.model import Model


def verdict(model: Model) -> str:
    """Whether the program is proven, in words."""
    if model.status == "optimal":
        return "optimal: proven that no description within the grammar's bounds is shorter"
    bound = "" if model.lower_bound is None else f"; none is shorter than {model.lower_bound:,.2f} bits"
    return f"best-found: a shorter description may exist{bound}"


def show(model: Model) -> str:
    """The program, what its domain says about it, and where the bits go."""
    bits, count = model.bits, len(model.observations)
    summary = [
        f"{bits.total:,.2f} bits = {bits.program:,.2f} program + {bits.inputs:,.2f} inputs + {bits.noise:,.2f} noise",
        verdict(model),
        f"{count:,} observation{'s' * (count != 1)}, {model.seconds:.2f} s",
        *(f"override: {override.name}" for override in model.domain.overrides),
    ]
    blocks = [model.text, model.details.text, "\n".join(map(one_line, model.notes)), "\n".join(summary)]
    return "\n\n".join(block.rstrip() for block in blocks if block)


def summary(model: Model) -> dict[str, Any]:
    """What `--json` prints."""
    bits = model.bits
    return {
        **model.details.json,
        "domain": model.domain.name,
        "program": model.text,
        "status": model.status,
        "observations": len(model.observations),
        "seconds": model.seconds,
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
    """An input as JSON data, in the domain's words if it has any."""
    shown = model.domain.call("upsynth_show_input", model=model, value=value, hidden=hidden)
    return readable(hidden if shown is None else shown)


def as_text(data: Any) -> str:
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
