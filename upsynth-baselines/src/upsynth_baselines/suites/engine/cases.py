"""The data sets on which `upsynth learn` is timed: English verbs, pictures and drawings, each at several sizes.

The small ones that use a published grammar are also timed with the reference engine, which is the published algorithm.
A domain's package may not be installed, so it is imported only when its cases are asked for.
"""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from random import Random

from attrs import frozen
from PIL.Image import Image

from upsynth_baselines.suites.datasets import evenly_spaced
from upsynth_baselines.tasks import Form
from upsynth_baselines.trials import Options

ONSETS, VOWELS = "PBTDKGFVSZMNLR", ("AA", "AE", "EH", "IY", "OW", "UW")
"""The phonemes of made-up syllables, in ARPAbet."""
QUICK_VERBS = 300
SVRT_PROBLEMS, GROWING_PROBLEMS = 4, 2
PICTURE_COUNTS = (3, 10, 30)


@frozen
class Case:
    """One data set, such as 20 verbs (`size` and `unit`). The cases of a `series` differ only in their size."""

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
    """Yields English verbs, up to ten times as many as the data has. The reference engine gets only a few."""
    from upsynth_baselines.suites.morph.words import english_verbs, paradigms_text, triple_settings

    if not (real := [verb.forms for verb in english_verbs(options)]):
        return
    usual = min(len(real), QUICK_VERBS) if options.quick else len(real)
    lexicon = list(islice(with_invented(real, Random(options.seed)), 10 * usual))
    reference_sizes = (2,) if options.quick else (1, 2, 3, 4, 6)
    series = {
        "paper": sorted({*reference_sizes, max(usual // 100, 10), max(usual // 10, 10), usual, 10 * usual}),
        "extended": [size for size in ((20,) if options.quick else (20, 200, 2000)) if size <= len(lexicon)],
    }
    for grammar, sizes in series.items():
        settings = triple_settings(grammar, "arpabet")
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
    """Yields a few positive pictures of some SVRT problems. The first problems also grow to more pictures."""
    from upsynth_baselines.suites.pictures import examples_of
    from upsynth_baselines.suites.svrt import find_problems

    if (folder := options.data_under("svrt")) and not any(folder.glob("*/positive")):
        return
    for number, problem in enumerate(evenly_spaced(find_problems(options), 1 if options.quick else SVRT_PROBLEMS)):
        examples = examples_of(problem)["positive"]
        fewest = PICTURE_COUNTS[:1]
        for grammar, sizes in {
            "paper": fewest,
            "extended": PICTURE_COUNTS if number < GROWING_PROBLEMS else fewest,
        }.items():
            for size in (size for size in sizes if size <= len(examples)):
                files = {f"{i:02}.png": as_png(example.picture) for i, example in enumerate(examples[:size])}
                series = f"vision-{grammar}-{problem.name}"
                yield Case(series, size, "picture", "vision", {"grammar": grammar}, files, grammar == "paper")


def as_png(picture: Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "png")
    return content.getvalue()


def library(options: Options) -> Iterator[Case]:
    """Yields generated faces for the paper's grammar, and collages of two drawings each for the extended grammar."""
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


CASES = {"morph": morph, "vision": vision, "library": library}
"""The function that yields the cases of each domain package."""
