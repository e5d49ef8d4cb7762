"""Symbolic regression on a family of curves: finds their one law, and each curve's own parameters.

An observation is one curve: a tuple of its x values, and a tuple of its y values.
"""

from upsynth_laws.curves import upsynth_example, upsynth_read, upsynth_sample, upsynth_settings, upsynth_write
from upsynth_laws.language import (
    upsynth_alternatives,
    upsynth_context,
    upsynth_defaults,
    upsynth_denotation,
    upsynth_grammar,
    upsynth_input_prior,
    upsynth_migrate,
    upsynth_noise_model,
)
from upsynth_laws.plotting import upsynth_view
from upsynth_laws.printing import upsynth_details, upsynth_show, upsynth_show_input

__all__ = [
    "upsynth_alternatives",
    "upsynth_context",
    "upsynth_defaults",
    "upsynth_denotation",
    "upsynth_details",
    "upsynth_example",
    "upsynth_grammar",
    "upsynth_input_prior",
    "upsynth_migrate",
    "upsynth_noise_model",
    "upsynth_read",
    "upsynth_sample",
    "upsynth_settings",
    "upsynth_show",
    "upsynth_show_input",
    "upsynth_view",
    "upsynth_write",
]
