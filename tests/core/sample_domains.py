"""Small domains that the core's tests learn."""

import math

from upsynth import (
    Choice,
    Grammar,
    Integer,
    Prior,
    Real,
    Rule,
    Sketch,
    Text,
    equal,
    hookimpl,
    ite,
    last,
    tabulated,
    total,
)


class Sums:
    """The supplement's running example, E -> E + E | R | x, with a hidden x."""

    def __init__(self, number=None, hidden=None, depth=2):
        self.number = number or Real(-10, 10, bits=4)
        self.hidden = hidden or Integer(0, 3)
        self.depth = depth

    @hookimpl
    def upsynth_grammar(self):
        rules = [Rule("add", "E", "E", show="({} + {})"), Rule("number", self.number, show="{}"), Rule("x")]
        return Sketch(Grammar(E=rules), depth=self.depth)

    @hookimpl
    def upsynth_denotation(self):
        return {"add": lambda x, a, b: a(x) + b(x), "number": lambda x, r: r, "x": lambda x: x}

    @hookimpl
    def upsynth_noise_model(self):
        return lambda observed, output: ite(abs(output - observed) <= 0.01, 0.0, math.inf)

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(self.hidden)


class Suffixes:
    """Rows of words: a hidden stem, and for each column a suffix that depends on the stem's last symbol."""

    def __init__(self, alphabet, columns, longest, guards=None, branches=3):
        self.alphabet, self.columns, self.longest, self.branches = alphabet, columns, longest, branches
        self.guards = guards or Choice([frozenset([symbol]) for symbol in alphabet])

    @hookimpl
    def upsynth_grammar(self):
        suffix = Text(self.alphabet, self.longest, bits=0)
        grammar = Grammar(
            row=Rule("row", *["column"] * self.columns),
            column=[Rule("always", suffix), Rule("when", self.guards, suffix, "column")],
        )
        return Sketch(grammar, depth=self.branches)

    @hookimpl
    def upsynth_denotation(self):
        within = tabulated(lambda guard, symbol: symbol in guard)

        def row(stem, *columns):
            end = last(stem)
            return [stem + column(end) for column in columns]

        return {
            "row": row,
            "always": lambda end, suffix: suffix,
            "when": lambda end, guard, suffix, rest: ite(within(guard, end), suffix, rest(end)),
        }

    @hookimpl
    def upsynth_noise_model(self):
        regular, base, each = -math.log2(0.9), math.log2(10 * self.longest), math.log2(len(self.alphabet))
        return lambda forms, outputs: total(
            ite(equal(output, form), regular, base + each * len(form))
            for form, output in zip(forms, outputs, strict=True)
        )

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Text(self.alphabet, self.longest, shortest=1))


class Custom:
    def __init__(self, sketch, denotation, noise, prior):
        self.parts = sketch, denotation, noise, prior

    @hookimpl
    def upsynth_grammar(self):
        return self.parts[0]

    @hookimpl
    def upsynth_denotation(self):
        return self.parts[1]

    @hookimpl
    def upsynth_noise_model(self):
        return self.parts[2]

    @hookimpl
    def upsynth_input_prior(self):
        return self.parts[3]
