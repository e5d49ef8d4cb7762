"""A program that generates a formal language, learned from some of its strings.

A program makes random choices, so it defines a distribution over strings, and a string costs -log2 of its probability.
The programs are built from typed functions, after Yang and Piantadosi (2022). Nothing else is hidden.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import upsynth
from upsynth import Dataset, Language, Setting, Text, hookimpl
from upsynth_languages.primitives import ADDED, LONGEST, PAPER, count, sampler

DEEPEST = 50
"""How deeply a program may call itself."""
WEIGHTS = {"append": 6, "if": 2, "flip": 64, "repeat": 4, "sample": 2, "several": 2, "head": 0.25, "tail": 0.25}
"""How likely a function is beside others of its type, where that is not 1."""
REWRITE_RATE = 0.01
"""The probability that an observed string's ending differs from that of the program's output."""
MOST_SYMBOLS, LONGEST_CONSTANT = 1000, 12


@cache
def language(alphabet: str, primitives: str) -> Language:
    """Returns the programs over an alphabet. Their argument `x` is empty at first, and is passed on by recursion."""
    is_extended = primitives == "extended"
    symbol_bits = math.log2(len(alphabet)) + 1  # One bit says that another symbol follows.
    sample = sampler(Text(alphabet, longest=len(alphabet) + 2, shortest=1, bits=0, bits_each=symbol_bits))
    functions = [*PAPER, sample, *(ADDED if is_extended else [])]
    names = ["if", *(function.__name__ for function in functions)]
    return Language(
        functions,
        input=str,
        output=str,
        definitions=dict.fromkeys("nmk", count) if is_extended else {},  # Three random numbers, each drawn once a run.
        constants={str: Text(alphabet, longest=LONGEST_CONSTANT if is_extended else 1, bits=1, bits_each=symbol_bits)},
        weights={name: WEIGHTS[name] for name in names if name in WEIGHTS},
        recursion=DEEPEST,
    )


@hookimpl
def upsynth_settings() -> list[Setting]:
    return [
        Setting("primitives", "extended", "The paper's alone, or with counts and repetition.", ("extended", "paper")),
        Setting("encoding", None, "The text encoding, such as cp1252, if it cannot be told from the file."),
    ]


@hookimpl
def upsynth_context(dataset: Dataset) -> str:
    """Returns the alphabet, which the other hooks get as their `context`."""
    if not all(isinstance(observation.value, str) for observation in dataset.observations):
        raise upsynth.InputError("each observation must be a string")
    alphabet = "".join(sorted({symbol for observation in dataset.observations for symbol in observation.value}))
    if not 0 < len(alphabet) <= MOST_SYMBOLS:
        raise upsynth.InputError(f"the strings need 1 to {MOST_SYMBOLS:,} different symbols, not {len(alphabet):,}")
    return alphabet


@hookimpl
def upsynth_grammar(settings: upsynth.Settings, context: str) -> upsynth.Sketch:
    return language(context, settings["primitives"]).upsynth_grammar()


@hookimpl
def upsynth_denotation(settings: upsynth.Settings, context: str) -> upsynth.Denotation:
    return language(context, settings["primitives"]).upsynth_denotation()


@hookimpl
def upsynth_noise_model(context: str) -> upsynth.NoiseModel:
    return upsynth.noise.prefix(REWRITE_RATE, math.log2(len(context) + 1))


@hookimpl
def upsynth_input_prior() -> upsynth.Prior:
    return upsynth.Prior({"x": ""})


def _string_and_count(line: str) -> tuple[str, int | None]:
    text, tab, count = line.partition("\t")
    if tab and not re.fullmatch(r"0*[1-9]\d{0,9}(\.0*)?", count.strip()):
        raise ValueError(f"after the tab comes the string's count, such as 12, and not {count[:40]!r}")
    if len(text) > LONGEST:
        raise ValueError(f"the string has over {LONGEST:,} symbols")
    return text.strip(), int(float(count)) if tab else None


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: upsynth.Settings, context: str | None) -> Dataset:
    """Reads a string on each line, and perhaps a tab and its count."""
    lines = upsynth.read_lines(paths, _string_and_count, encoding=settings["encoding"])
    rows, notes = [(line.name, *line.value) for line in lines.observations], list(lines.notes)
    uncounted = [text for _, text, count in rows if count is None]
    if 0 < len(uncounted) < len(rows):
        notes.append(f"Lines with no count, such as {uncounted[0][:40]!r}, are strings that were seen once.")
    elif uncounted and context is None and all(re.fullmatch(r"[^,;]*[,;] *\d+", text) for text in uncounted):
        raise upsynth.InputError("every line ends in a number, which may be a count; put a tab before each count")
    return Dataset([upsynth.Observation(name, text, count or 1) for name, text, count in rows], notes)


@hookimpl
def upsynth_example() -> Dataset:
    """a^n b^n c^n."""
    return Dataset.of(["a" * n + "b" * n + "c" * n for n in range(1, 7)], [32, 16, 8, 4, 2, 1])


@hookimpl
def upsynth_write(values: Sequence[str]) -> Mapping[str, bytes]:
    return {"samples.txt": "".join(f"{text}\n" for text in values).encode()}
