"""Renders a model, a mixture or a classification as one HTML page, from the Jinja template `page.html`.

Users' data cannot act as code there: Jinja escapes every value, and pictures go in `<img>` tags, where no script runs.
"""

from __future__ import annotations

from functools import cache
from os import PathLike
from pathlib import Path

import jinja2
from markupsafe import Markup

from upsynth._data.escaping import plain
from upsynth._data.files import write_atomically
from upsynth._data.wording import counted
from upsynth._domain.widgets import Picture
from upsynth._model.classifying import Classification
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._objective.counts import total_count
from upsynth._showing.report.classification import overview
from upsynth._showing.report.direction import is_rule, isolated
from upsynth._showing.report.figure import data_url
from upsynth._showing.report.mixture import mixture_overview
from upsynth._showing.report.plot import alternatives_plot, progress_plot
from upsynth._showing.report.sections import capped, sections_of
from upsynth._showing.text import MOST_ALTERNATIVES_SHOWN, coverage, ending, verdict


def report(result: Model | Mixture | Classification) -> str:
    """Returns the result as a web page that needs no other file and no network."""
    if isinstance(result, Mixture):
        head = mixture_overview(result)
        return _template().render(domain=result.domain.name, models=head.models, mixture=head)
    if isinstance(result, Model):
        return _template().render(domain=result.domain.name, models={"": result})
    domain = next(iter(result.models.values())).domain.name
    return _template().render(domain=domain, models=result.models, overview=overview(result))


def write_report(result: Model | Mixture | Classification, path: str | PathLike[str]) -> None:
    """Writes `report(result)` to a file."""
    write_atomically(Path(path), report(result).encode(errors="backslashreplace"))


@cache
def _template() -> jinja2.Template:
    """Returns the template, with the functions that it calls. It shows `models`, each under its title."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("upsynth._showing.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(str(value)),
    )
    environment.filters |= {"data_url": data_url, "bits": "{:,.2f}".format, "isolated": isolated, "capped": capped}
    environment.tests["rule"] = is_rule
    environment.tests["picture"] = lambda cell: isinstance(cell, Picture)
    environment.globals |= {
        "verdict": verdict,
        "sections_of": sections_of,
        "progress_plot": progress_plot,
        "alternatives_plot": alternatives_plot,
        "coverage": coverage,
        "MOST_ALTERNATIVES_SHOWN": MOST_ALTERNATIVES_SHOWN,
        "ending": ending,
        "counted": counted,
        "total_count": total_count,
        "overview": None,  # The head of a classification's page.
        "mixture": None,  # The head of a mixture's page.
    }
    return environment.get_template("page.html")
