"""upsynth's answers to the morph suite's tasks, through the same files and functions as a user's."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import upsynth
import upsynth_morph
from upsynth import Model, Ransac
from upsynth_baselines.suites.morph.words import Split, Triple, Verb, paradigms_text
from upsynth_baselines.tasks import Form
from upsynth_baselines.trials import Options


def learn(split: Split, grammar: str, options: Options, ransac: Ransac | None = None, trial: int = 0) -> Model:
    effort: dict[str, Any] = options.effort | {"seed": options.seed + trial}
    with _file(_text(split.train, split.sounds)) as path:
        return upsynth.learn("morph", path, settings=_settings(grammar, split.sounds), ransac=ransac, **effort)


def inflect(model: Model, split: Split) -> tuple[list[Form], list[Form]]:
    """The forms that are chosen, and those that the printed rules give."""
    with _file(_text(((lemma, (), tags) for lemma, _, tags in split.test), split.sounds)) as path:
        filled = upsynth_morph.inflect(model, path)
    chosen, read = _forms(filled.text), str.split if split.sounds == "arpabet" else list
    own = {
        cell["line"]: guess["form"]
        for cell in filled.cells
        for guess in reversed(cell["alternatives"])
        if guess["source"] == "the rules"
    }
    return [tuple(read(form)) for form in chosen], [
        tuple(read(own.get(line, form))) for line, form in enumerate(chosen, 1)
    ]


def held_out_bits(model: Model, split: Split) -> float | None:
    """The mean bits of a test form: its noise and its share of the stem. None if the model cannot code one."""
    with _file(_text(((lemma, forms[0], tags) for lemma, forms, tags in split.test), split.sounds)) as path:
        dataset = upsynth.read_for(model, path)
    bits = [explanation.bits for explanation in upsynth.explain(model, dataset)]
    forms = sum(len(observation.value.forms) for observation in dataset.observations)
    return None if None in bits else sum(filter(None, bits)) / forms


def segment(verbs: Sequence[Verb], grammar: str, options: Options) -> list[tuple[int, ...]]:
    with _file(paradigms_text(verb.forms for verb in verbs)) as path:
        model = upsynth.learn("morph", path, settings=_settings(grammar, "arpabet"), **options.effort)
        forms = _forms(upsynth_morph.segment(model, path).text)
    return [tuple(accumulate(len(piece.split()) for piece in form.split(" + ")[:-1])) for form in forms]


def _settings(grammar: str, sounds: str) -> dict[str, str]:
    return {"grammar": grammar, "sounds": sounds, "layout": "triples", "header": "no"}


def _text(triples: Iterable[Triple], sounds: str) -> str:
    gap, text = " " if sounds == "arpabet" else "", io.StringIO()
    csv.writer(text, "excel-tab").writerows((gap.join(lemma), gap.join(form), tags) for lemma, form, tags in triples)
    return text.getvalue()


def _forms(text: str) -> list[str]:
    return [form for _, form, _ in csv.reader(io.StringIO(text), "excel-tab")]


@contextmanager
def _file(text: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="upsynth-") as folder:
        (path := Path(folder, "forms.tsv")).write_bytes(text.encode())
        yield path
