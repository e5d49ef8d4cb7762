"""The data sets that the engines are timed on. A domain's package is imported only when its cases are asked for."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from random import Random

from attrs import frozen

from upsynth_baselines.tasks import Form
from upsynth_baselines.trials import Options

ONSETS, VOWELS = "PBTDKGFVSZMNLR", ("AA", "AE", "EH", "IY", "OW", "UW")


@frozen
class Case:
    """One size of a `series`. If `contest` is set, the reference engine runs it too."""

    series: str
    size: int
    unit: str
    domain: str
    settings: Mapping[str, str]
    files: Mapping[str, bytes]
    contest: bool = False

    @property
    def name(self) -> str:
        return f"{self.series}-{self.size}"


def morph(options: Options) -> Iterator[Case]:
    from upsynth_baselines.suites.morph.words import english_verbs, paradigms_text

    if not (real := [verb.forms for verb in english_verbs(options)]):
        return
    usual = min(len(real), 300) if options.quick else len(real)
    lexicon = list(islice(with_invented(real, Random(options.seed)), 10 * usual))
    contests = (2,) if options.quick else (1, 2, 3, 4, 6)
    series = {
        "paper": sorted({*contests, max(usual // 100, 10), max(usual // 10, 10), usual, 10 * usual}),
        "extended": [size for size in ((20,) if options.quick else (20, 200, 2000)) if size <= len(lexicon)],
    }
    for grammar, sizes in series.items():
        settings = {"grammar": grammar, "sounds": "arpabet", "layout": "triples", "header": "no"}
        for size in sizes:
            files = {"verbs.tsv": paradigms_text(lexicon[:size]).encode()}
            yield Case(f"morph-{grammar}", size, "verb", "morph", settings, files, size in contests)


def with_invented(real: Sequence[Mapping[str, Form]], rng: Random) -> Iterator[Mapping[str, Form]]:
    """The real verbs, then the same behind made-up syllables, which keeps their rules and their exceptions."""
    yield from real
    for forms in cycle(real):
        syllable = (rng.choice(ONSETS), rng.choice(VOWELS), rng.choice(ONSETS))
        yield {tag: syllable + form for tag, form in forms.items()}


def vision(options: Options) -> Iterator[Case]:
    from upsynth_baselines.suites.svrt.problems import find_problems, pictures_of

    if (folder := options.data_under("svrt")) and not any(folder.glob("*/positive")):
        return
    problems = find_problems(options)
    # Evenly spread, so that no problem is picked for how it turns out.
    chosen = problems[:1] if options.quick else problems[:: -(-len(problems) // 4)]
    for number, problem in enumerate(chosen):
        files = {}
        for i, picture in enumerate(pictures_of(problem, "positive")[:30]):
            picture.save(content := io.BytesIO(), "png")
            files[f"{i:02}.png"] = content.getvalue()
        grown = (3, 10, 30) if number < 2 else (3,)
        for grammar, sizes in {"paper": (3,), "extended": grown}.items():
            for size in (size for size in sizes if size <= len(files)):
                some, series = dict(islice(files.items(), size)), f"vision-{grammar}-{problem.name}"
                yield Case(series, size, "picture", "vision", {"grammar": grammar}, some, grammar == "paper")


def library(options: Options) -> Iterator[Case]:
    from upsynth_baselines.suites.library.corpora import as_json_lines, collages, corpora, gadgets
    from upsynth_library import faces

    if (folder := options.data_under("drawings", "strokes")) and not any(folder.glob("*.jsonl")):
        return
    smileys = [each.value for each in faces(seed=options.seed).observations]
    for domain, some in (("drawing", smileys[:1]), ("library", smileys)):
        files = {"faces.jsonl": as_json_lines(some).encode()}
        yield Case(f"{domain}-paper", len(some), "face", domain, {"grammar": "paper"}, files, contest=True)
    rng = Random(options.seed)
    parts = min(corpora(options).values(), key=lambda each: sum(map(len, each))) if folder else gadgets(rng)
    sizes = (25, 250) if options.quick else (250, 800, 2500)
    drawings = collages(parts, max(sizes), rng)
    for size in sizes:
        files = {"drawings.jsonl": as_json_lines(drawings[:size]).encode()}
        yield Case("library-extended", size, "drawing", "library", {"w": "1"}, files)


BY_PACKAGE = {"morph": morph, "vision": vision, "library": library}
