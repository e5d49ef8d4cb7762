"""The optimum by trying every program on every input. It shares no code with the engines."""

import math
from itertools import product

import upsynth
from upsynth import Node, Repeat


def programs(sketch, part, above=()):
    if isinstance(part, Repeat):
        items = programs(sketch, part.item, above)
        return [each for n in range(part.shortest, part.longest + 1) for each in product(items, repeat=n)]
    if not isinstance(part, str):
        return list(part.values())
    if above.count(part) >= sketch.depth:
        return []
    return [
        Node(rule.name, *args)
        for rule in sketch.grammar.productions[part]
        for args in product(*(programs(sketch, child, (*above, part)) for child in rule.parts))
    ]


def inputs(space):
    if isinstance(space, tuple):
        return list(product(*map(inputs, space)))
    return list(space.values()) if hasattr(space, "values") else [space]


def noise_bits(objective, value, run, hidden):
    try:
        return objective.noise_bits(value, run(hidden))
    except ZeroDivisionError:
        return math.inf


def shortest(domain, values):
    """The least description length of `values`; infinite if no program explains them."""
    domain = upsynth.load_domain(domain)
    best = math.inf
    for sketch in domain.sketches({}, None):
        objective = domain.objective({}, None, sketch)
        for program in programs(sketch, sketch.grammar.start):
            bits, run = sketch.program_bits(program), objective.runner(program)
            for value in values:
                if bits < best:
                    bits += min(
                        objective.input_bits(value, hidden) + noise_bits(objective, value, run, hidden)
                        for hidden in inputs(objective.prior.space_for(value))
                    )
            best = min(best, bits)
    return best
