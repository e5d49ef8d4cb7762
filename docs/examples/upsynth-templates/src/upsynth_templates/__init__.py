"""Finds the template behind a list of strings, such as file names or the lines of a log.

The program is the text that the lines share, as in `rain/{}_{}.csv`. A line's hidden input is the words in its fields.
The hooks are written so that upsynth can run them on symbolic values, and so prove that the template is the shortest.
"""

import math
import re
from itertools import combinations
from random import Random
from typing import NamedTuple

import upsynth
from upsynth import Choice, Dataset, Grammar, Prior, Rule, Sketch, Text, hookimpl, length, noise, tabulated

WORD = re.compile(r"[^\W_]+")
MOST_FIELDS = 3
MOST_WORDS, LONGEST = 20, 300
"""The limits on a line, in words and characters. They keep its possible inputs few enough to list."""


class Field(NamedTuple):
    """The word that fills one field of a line. `start` follows from the rest of the line, so it costs no bits."""

    start: int
    word: str


def any_text(context):
    return Text(context["alphabet"], context["longest"])


@hookimpl
def upsynth_grammar(context):
    """Returns a sketch for each number of fields. A program holds the literal texts around the fields.

    The sketch with the most fields comes first. One with too few fits badly, and is slow to rule out until another
    sketch has given a total to beat.
    """
    rules = {n: Rule("fill", *[any_text(context)] * (n + 1), show=show) for n in range(MOST_FIELDS, -1, -1)}
    return [Sketch(Grammar(template=rule), name=f"{n} fields", bounds=n) for n, rule in rules.items()]


def show(*literals):
    return "{}".join(literal.replace("{", "{{").replace("}", "}}") for literal in literals)


@hookimpl
def upsynth_denotation():
    """The output is the line in pieces, not joined, so that the noise model can compare one piece at a time."""
    return {"fill": lambda fields, *literals: (literals, fields)}


@hookimpl
def upsynth_noise_model(context):
    """Compares each literal with the text that the line has in its place. Lines with equal texts share that work."""
    compare = noise.each(noise.exceptions(rate=0.01, bits=lambda piece: spelling_bits(piece, context)))
    return lambda line, output: compare(text_around(line, output[1]), output[0])


@tabulated
def text_around(line, fields):
    """Returns the pieces of a line that are left when its fields are cut out."""
    ends = [0, *(field.start + len(field.word) for field in fields)]
    starts = [*(field.start for field in fields), len(line)]
    return tuple(line[end:start] for end, start in zip(ends, starts, strict=True))


@hookimpl
def upsynth_input_prior(context, sketch):
    """Lists a line's possible inputs: each choice of as many words as the sketch has fields (`sketch.bounds`)."""

    def inputs(line):
        words = [Field(match.start(), match[0]) for match in WORD.finditer(line)]
        words += [Field(len(line), "")] * (sketch.bounds - len(words))
        return Choice(
            combinations(words, sketch.bounds),
            lambda fields: sum(spelling_bits(field.word, context) for field in fields),
        )

    return Prior(inputs)


def spelling_bits(text, context):
    """Returns the bits of a text's length and of its characters, all of which are equally likely."""
    return math.log2(context["longest"] + 1) + length(text) * math.log2(len(context["alphabet"]))


@hookimpl
def upsynth_context(dataset):
    lines = [observation.value for observation in dataset.observations]
    return {"alphabet": "".join(sorted(set().union(*lines))), "longest": max(map(len, lines))}


@hookimpl
def upsynth_types():
    return [Field]


@hookimpl
def upsynth_show_input(hidden):
    return [field.word for field in hidden]


@hookimpl
def upsynth_sample(model, rng):
    """Returns the template with each field filled from a random line."""
    return model.text.format(*(rng.choice(column).word for column in zip(*model.inputs, strict=True)))


@hookimpl
def upsynth_write(values):
    return {"samples.txt": "".join(f"{line}\n" for line in values).encode()}


@hookimpl
def upsynth_settings():
    return [upsynth.Setting("encoding", None, "The text encoding, such as cp1252, if it cannot be told from the file.")]


@hookimpl
def upsynth_read(paths, settings):
    return upsynth.read_lines(paths, within_limits, encoding=settings["encoding"])


def within_limits(line):
    if len(line) > LONGEST or len(WORD.findall(line)) > MOST_WORDS:
        raise ValueError(f"a line may have up to {MOST_WORDS} words and {LONGEST} characters")
    return line


@hookimpl
def upsynth_example():
    """A thousand file names, of which one in fifty is a stray."""
    rng, names = Random(0), []
    for i in range(1000):
        city, year = rng.choice(["oslo", "lima", "accra", "hanoi", "perth"]), rng.randint(1990, 2025)
        names.append(f"notes {i}.txt" if i % 50 == 49 else f"rain/{city}_{year}-{i}.csv")
    return Dataset.of(names)
