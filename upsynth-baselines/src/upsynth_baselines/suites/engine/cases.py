"""The data sets that the engines are timed on. A domain's package is imported only when its cases are asked for."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from random import Random

from attrs import frozen

from upsynth_baselines.tasks import Form
from upsynth_baselines.trials import Options

ONSETS, VOWELS = "PBTDKGFVSZMNLR", ("AA", "AE", "EH", "IY", "OW", "UW")
"""The phonemes of made-up syllables, in ARPAbet."""


@frozen
class Case:
    """One data set: `size` of `unit`, in a `series` that grows. With `with_reference`, both engines are timed on it."""

    series: str
    size: int
    unit: str
    domain: str
    settings: Mapping[str, str]
    files: Mapping[str, bytes]
    with_reference: bool = False

    @property
    def name(self) -> str:
        return f"{self.series}-{self.size}"


def morph(options: Options) -> Iterator[Case]:
    """English verbs, up to ten times as many as the data has. The reference engine gets only a few."""
    from upsynth_baselines.suites.morph.words import english_verbs, paradigms_text

    if not (real := [verb.forms for verb in english_verbs(options)]):
        return
    usual = min(len(real), 300) if options.quick else len(real)
    lexicon = list(islice(with_invented(real, Random(options.seed)), 10 * usual))
    reference_sizes = (2,) if options.quick else (1, 2, 3, 4, 6)
    series = {
        "paper": sorted({*reference_sizes, max(usual // 100, 10), max(usual // 10, 10), usual, 10 * usual}),
        "extended": [size for size in ((20,) if options.quick else (20, 200, 2000)) if size <= len(lexicon)],
    }
    for grammar, sizes in series.items():
        settings = {"grammar": grammar, "sounds": "arpabet", "layout": "triples", "header": "no"}
        for size in sizes:
            files = {"verbs.tsv": paradigms_text(lexicon[:size]).encode()}
            yield Case(f"morph-{grammar}", size, "verb", "morph", settings, files, size in reference_sizes)


def with_invented(real: Sequence[Mapping[str, Form]], rng: Random) -> Iterator[Mapping[str, Form]]:
    """Yields the real verbs, and then copies with a made-up first syllable, which inflect in the same way."""
    yield from real
    for forms in cycle(real):
        syllable = (rng.choice(ONSETS), rng.choice(VOWELS), rng.choice(ONSETS))
        yield {tag: syllable + form for tag, form in forms.items()}


def vision(options: Options) -> Iterator[Case]:
    """The positive pictures of four SVRT problems. The first two also grow to 30 pictures."""
    from upsynth_baselines.suites.svrt.problems import find_problems, pictures_of

    if (folder := options.data_under("svrt")) and not any(folder.glob("*/positive")):
        return
    problems = find_problems(options)
    # Evenly spread, so that no problem is picked for how it turns out.
    chosen = problems[:1] if options.quick else problems[:: math.ceil(len(problems) / 4)]
    for number, problem in enumerate(chosen):
        files = {}
        for i, picture in enumerate(pictures_of(problem, "positive")[:30]):
            picture.save(content := io.BytesIO(), "png")
            files[f"{i:02}.png"] = content.getvalue()
        grown = (3, 10, 30) if number < 2 else (3,)
        for grammar, sizes in {"paper": (3,), "extended": grown}.items():
            for size in (size for size in sizes if size <= len(files)):
                selection, series = dict(islice(files.items(), size)), f"vision-{grammar}-{problem.name}"
                yield Case(series, size, "picture", "vision", {"grammar": grammar}, selection, grammar == "paper")


def library(options: Options) -> Iterator[Case]:
    """Generated faces in the paper's grammar, and collages of two drawings each in the extended grammar."""
    from upsynth_baselines.suites.library.corpora import as_json_lines, collages, corpora, gadgets
    from upsynth_library import faces

    if (folder := options.data_under("drawings", "strokes")) and not any(folder.glob("*.jsonl")):
        return
    smileys = [face.value for face in faces(seed=options.seed).observations]
    for domain, selection in (("drawing", smileys[:1]), ("library", smileys)):
        files = {"faces.jsonl": as_json_lines(selection).encode()}
        yield Case(f"{domain}-paper", len(selection), "face", domain, {"grammar": "paper"}, files, with_reference=True)
    rng = Random(options.seed)
    parts = min(corpora(options).values(), key=lambda corpus: sum(map(len, corpus))) if folder else gadgets(rng)
    sizes = (25, 250) if options.quick else (250, 800, 2500)
    drawings = collages(parts, max(sizes), rng)
    for size in sizes:
        files = {"drawings.jsonl": as_json_lines(drawings[:size]).encode()}
        yield Case("library-extended", size, "drawing", "library", {"w": "1"}, files)


BY_PACKAGE = {"morph": morph, "vision": vision, "library": library}
