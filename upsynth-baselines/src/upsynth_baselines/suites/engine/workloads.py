"""The data on which each domain's commands are timed, at the usual size and at ten times that.

A workload is the files of one domain at one size. Most commands read its folder `data`, and `classify` learns from the
folders `train/a` and `train/b`. A domain's package may not be installed, so it is imported only when it is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from attrs import field, frozen

from upsynth import read_text
from upsynth_baselines.suites.engine.cases import as_png, with_invented
from upsynth_baselines.trials import Options

LABELS = ("a", "b")
EXAMPLE_LINES, EXAMPLE_PICTURES, EXAMPLE_ITEMS = 25, 3, 5
"""How many inflected forms, pictures, and drawings or programs `classify` gets for each label."""


@frozen
class Workload:
    """Data of a certain `size` and `unit`, such as 100 drawings, with the contents of its `files` by their paths.

    `own_commands` are templates of the commands that only this domain has. With `only_own_commands`, the commands that
    every domain has are not timed.
    """

    domain: str
    size: int
    unit: str
    files: Mapping[str, bytes]
    own_commands: Sequence[str] = ()
    settings: Mapping[str, str] = field(factory=dict)
    only_own_commands: bool = False


def _sizes(options: Options, usual: int, quick: int) -> tuple[int, int]:
    return (quick, 10 * quick) if options.quick else (usual, 10 * usual)


def _files(name: str, write: Callable[[slice], str], size: int, examples: int) -> dict[str, bytes]:
    """Returns a workload's files, for a domain that keeps its observations in one file.

    `write` returns the text of a slice of them. Each label has `examples` of them, whatever the size of the data.
    """
    parts = {f"train/{label}": slice(i * examples, (i + 1) * examples) for i, label in enumerate(LABELS)}
    return {f"{folder}/{name}": write(part).encode() for folder, part in {**parts, "data": slice(size)}.items()}


def morph(options: Options) -> Iterator[Workload]:
    """Yields lines of the largest training file of the CoNLL 2017 shared task, or else of English verbs."""
    from upsynth_baselines.suites.morph.words import english_verbs, paradigms_text

    sizes, settings = _sizes(options, 1000, 100), {}
    folder = options.data_under("morphology", "conll2017", "task1")
    if folder and (paths := sorted(folder.glob("*-train-*"), key=lambda path: path.stat().st_size)):
        lines = read_text(paths[-1]).splitlines()
    elif real := [verb.forms for verb in english_verbs(options)]:
        lines = paradigms_text(islice(with_invented(real, Random(options.seed)), max(sizes))).splitlines()
        settings = {"sounds": "arpabet", "layout": "triples"}
    else:
        return
    for size in (size for size in sizes if size <= len(lines)):
        files = _files("forms.tsv", lambda part: "\n".join(lines[part]), size, EXAMPLE_LINES)
        # The file for `inflect` asks for each lemma's form with the tags of the next line.
        cells = [line.split("\t") for line in lines[:size]]
        asked = (f"{cells[i - 1][0]}\t\t{row[-1]}\n" for i, row in enumerate(cells))
        own = ["morph inflect model.json ask.tsv", "morph segment model.json data/forms.tsv", "morph derive model.json"]
        yield Workload("morph", size, "line", files | {"ask.tsv": "".join(asked).encode()}, own, settings)


def vision(options: Options) -> Iterator[Workload]:
    """Yields generated pictures of the first SVRT problem."""
    from upsynth_vision import generate

    sizes = _sizes(options, 10, 3)
    classes = zip(LABELS, generate(1, max(sizes), options.seed).values(), strict=True)
    pngs = {label: list(map(as_png, pictures)) for label, pictures in classes}
    train = {f"train/{label}/{i}.png": pngs[label][i] for label in LABELS for i in range(EXAMPLE_PICTURES)}
    for size in sizes:
        files = train | {f"data/{i:03}.png": pngs[LABELS[0]][i] for i in range(size)}
        yield Workload("vision", size, "picture", files, ["vision parse data", "vision generate 1 -n {size} -o {out}"])


def library(options: Options) -> Iterator[Workload]:
    """Yields generated data for the package's three domains: `drawing`, `library` and `programs`."""
    from upsynth_baselines.suites.library.corpora import as_json_lines, collages, gadgets
    from upsynth_baselines.suites.library.programs import pipelines

    sizes, rng = _sizes(options, 100, 10), Random(options.seed)
    drawings = collages(gadgets(rng), max(sizes), rng)
    for_drawing = ["library expand model.json"]
    for_library = [
        *for_drawing,
        "library expand model.json --svg {out}",
        "library coherence model.json -n {size}",
        "library faces high -n {size}",
        "library figures --samples {tenth} -o {out}",
    ]
    for domain, own_commands in (("drawing", for_drawing), ("library", for_library)):
        for size in sizes:
            files = _files("drawings.jsonl", lambda part: as_json_lines(drawings[part]), size, EXAMPLE_ITEMS)
            yield Workload(domain, size, "drawing", files, own_commands)
    corpus = pipelines(max(sizes), rng)
    for size in sizes:
        files = _files("corpus.txt", lambda part: "\n".join(corpus[part]), size, EXAMPLE_ITEMS)
        yield Workload("programs", size, "program", files)


def library_tasks(options: Options) -> Iterator[Workload]:
    """Yields related tasks for `learn-library`, in the domain of chains.py. Each is three points of 4 (x + 7) + c."""
    plugin, rng = {"chains.py": Path(__file__).with_name("chains.py").read_bytes()}, Random(options.seed)
    own = ["learn-library chains data --plugin chains.py -o {out}/library.json {effort}"]
    for size in _sizes(options, 10, 2):
        offsets = [rng.randint(1, 8) for _ in range(size)]
        texts = ("".join(f"{x},{4 * (x + 7) + offset}\n" for x in range(3)) for offset in offsets)
        files = {f"data/{i:03}.csv": text.encode() for i, text in enumerate(texts)}
        yield Workload("chains", size, "task", plugin | files, own, only_own_commands=True)


WORKLOADS = {"morph": morph, "vision": vision, "library": library}
"""The function that yields the workloads of each domain package."""
