"""A small, sound domain, in which the authoring kit's tests plant faults."""

from types import SimpleNamespace

from upsynth import Dataset, Grammar, Integer, Prior, Rule, hookimpl, noise

TUNES = [(0, 4, 7), (2, 6, 9), (1, 5, 8)]
PROGRAM = "melody(stay, up(4), up(7))"
MELODY, UP, STAY = Rule("melody", "step", "step", "step"), Rule("up", Integer(0, 7)), Rule("stay")
MEANINGS = {
    "melody": lambda key, a, b, c: (a(key), b(key), c(key)),
    "up": lambda key, k: key + k,
    "stay": lambda key: key,
}


@hookimpl
def upsynth_grammar():
    return Grammar(melody=MELODY, step=[UP, STAY])


@hookimpl
def upsynth_denotation():
    return MEANINGS


@hookimpl
def upsynth_noise_model():
    return noise.exact()


@hookimpl
def upsynth_input_prior():
    return Prior(Integer(0, 11))


@hookimpl
def upsynth_example():
    return Dataset.of(TUNES)


def variant(**changes):
    """This domain with some hooks replaced, each named without its prefix. None removes one."""
    hooks = {name: hook for name, hook in globals().items() if name.startswith("upsynth_")}
    hooks |= {f"upsynth_{name}": hook and hookimpl(hook) for name, hook in changes.items()}
    return SimpleNamespace(**{name: hook for name, hook in hooks.items() if hook})


def with_up(meaning):
    return variant(denotation=lambda: {**MEANINGS, "up": meaning})
