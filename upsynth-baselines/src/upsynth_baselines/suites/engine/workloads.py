"""The data that each domain's commands are timed on, at the usual size and ten times it."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from attrs import field, frozen

from upsynth import read_text
from upsynth_baselines.suites.engine.cases import with_invented
from upsynth_baselines.trials import Options

LABELS = ("a", "b")


@frozen
class Workload:
    """The data for one domain's commands: `size` of `unit`, as `files` in the folders data, train/a and train/b.

    `own` has templates for the domain's own commands. With `only_own`, the commands of every domain are left out.
    """

    domain: str
    size: int
    unit: str
    files: Mapping[str, bytes]
    own: Sequence[str] = ()
    settings: Mapping[str, str] = field(factory=dict)
    only_own: bool = False


def _sizes(options: Options, usual: int, quick: int) -> tuple[int, int]:
    return (quick, 10 * quick) if options.quick else (usual, 10 * usual)


def _files(name: str, write: Callable[[slice], str], size: int, examples: int) -> dict[str, bytes]:
    """Returns a workload's files, for a domain that keeps its observations in one file.

    `write` returns the text of a slice of them. Each label has `examples` of them, whatever the size of the data.
    """
    parts = {f"train/{label}": slice(i * examples, (i + 1) * examples) for i, label in enumerate(LABELS)}
    return {f"{folder}/{name}": write(part).encode() for folder, part in {**parts, "data": slice(size)}.items()}


def morph(options: Options) -> Iterator[Workload]:
    """The largest file of the shared task, or else English verbs."""
    from upsynth_baselines.suites.morph.words import english_verbs, paradigms_text

    sizes, settings = _sizes(options, 1000, 100), {}
    folder = options.data_under("morphology", "conll2017", "task1")
    if tasks := sorted(folder.glob("*-train-*"), key=lambda path: path.stat().st_size) if folder else []:
        lines = read_text(tasks[-1]).splitlines()
    elif real := [verb.forms for verb in english_verbs(options)]:
        lines = paradigms_text(islice(with_invented(real, Random(options.seed)), sizes[1])).splitlines()
        settings = {"sounds": "arpabet", "layout": "triples"}
    else:
        return
    for size in (size for size in sizes if size <= len(lines)):
        files = _files("forms.tsv", lambda part: "\n".join(lines[part]), size, 25)
        # Each lemma is asked for the tags of the next line.
        cells = [line.split("\t") for line in lines[:size]]
        asked = (f"{cells[i - 1][0]}\t\t{row[-1]}\n" for i, row in enumerate(cells))
        own = ["morph inflect model.json ask.tsv", "morph segment model.json data/forms.tsv", "morph derive model.json"]
        yield Workload("morph", size, "line", files | {"ask.tsv": "".join(asked).encode()}, own, settings)


def vision(options: Options) -> Iterator[Workload]:
    """Generated pictures of the first problem."""
    from upsynth_vision import generate

    sizes, drawn = _sizes(options, 10, 3), {}
    for label, pictures in zip(LABELS, generate(1, sizes[1], options.seed).values(), strict=True):
        for i, picture in enumerate(pictures):
            picture.save(content := io.BytesIO(), "png")
            drawn[label, i] = content.getvalue()
    train = {f"train/{label}/{i}.png": drawn[label, i] for label in LABELS for i in range(3)}
    for size in sizes:
        files = train | {f"data/{i:03}.png": drawn[LABELS[0], i] for i in range(size)}
        yield Workload("vision", size, "picture", files, ["vision parse data", "vision generate 1 -n {size} -o {out}"])


def library(options: Options) -> Iterator[Workload]:
    """Generated drawings, each of two gadgets, and generated programs."""
    from upsynth_baselines.suites.library.corpora import as_json_lines, collages, gadgets
    from upsynth_baselines.suites.library.programs import pipelines

    sizes, rng = _sizes(options, 100, 10), Random(options.seed)
    drawings = collages(gadgets(rng), sizes[1], rng)
    own = [
        "library expand model.json",
        "library expand model.json --svg {out}",
        "library coherence model.json -n {size}",
        "library faces high -n {size}",
        "library figures --samples {tenth} -o {out}",
    ]
    for domain in ("drawing", "library"):
        for size in sizes:
            files = _files("drawings.jsonl", lambda part: as_json_lines(drawings[part]), size, 5)
            yield Workload(domain, size, "drawing", files, own if domain == "library" else own[:1])
    corpus = pipelines(sizes[1], rng)
    for size in sizes:
        yield Workload("programs", size, "program", _files("corpus.txt", lambda part: "\n".join(corpus[part]), size, 5))


def tasks(options: Options) -> Iterator[Workload]:
    """Related tasks for the domain in chains.py, each three points of a line."""
    plugin, rng = {"chains.py": Path(__file__).with_name("chains.py").read_bytes()}, Random(options.seed)
    own = ["learn-library chains data --plugin chains.py -o {out}/library.json {effort}"]
    for size in _sizes(options, 10, 2):
        lasts = [rng.randint(1, 8) for _ in range(size)]
        texts = ("".join(f"{x},{4 * (x + 7) + last}\n" for x in range(3)) for last in lasts)
        files = {f"data/{i:03}.csv": text.encode() for i, text in enumerate(texts)}
        yield Workload("chains", size, "task", plugin | files, own, only_own=True)


MAKERS = [("morph", morph), ("vision", vision), ("library", library), (None, tasks)]
"""The functions that make workloads, each with the domain package that it needs, if any."""
