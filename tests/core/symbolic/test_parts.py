"""The parts that a domain is built from: noise models, priors, operators on terms, and the reader of lines."""

import math
import operator

import numpy as np
import pytest

import upsynth
from melody_domain import MEANINGS, PROGRAM, TUNES, variant
from upsynth import Choice, Dataset, Grammar, Integer, Prior, Real, Rule, Text, noise, priors
from upsynth.testing import assert_contracts_hold


def constant(hole, model):
    """The domain whose program is one value of the hole."""
    return variant(
        grammar=lambda: Grammar(value=Rule("value", hole)),
        denotation=lambda: {"value": lambda hidden, value: value},
        noise_model=lambda: model,
        input_prior=lambda: Prior(),
    )


@pytest.mark.parametrize("engine", ["auto", "reference"])
@pytest.mark.parametrize(
    ("hole", "model", "values", "best", "bits"),
    [
        (Integer(0, 9), noise.exact(), [4, 4], 4, 0),
        (Integer(0, 9), noise.within(1, bits=2), [3, 5], 4, 4),
        (Integer(0, 9), noise.exceptions(0.25, bits=5), [4, 4, 7], 4, 2 * math.log2(4 / 3) + 2 + 5),
        (Integer(0, 9), noise.exceptions(0.5, bits=float, tolerance=1), [1, 5, 7], 6, 3 + 1),
        (Integer(0, 9), noise.absolute_error(2, bits=1), [1, 2, 8], 2, 3 + 7 / 2 / math.log(2)),
        (Text("ab", 3), noise.each(noise.exceptions(0.25, bits=1)), ["ab", "ab", "bb"], "ab", 5 * math.log2(4 / 3) + 3),
        (Choice([(1,), (1, 2), (1, 2, 3)]), noise.each(noise.exact()), [(1, 2)], (1, 2), 0),
    ],
)
def test_a_noise_model_gives_the_known_optimum(hole, model, values, best, bits, engine):
    learned = upsynth.learn(constant(hole, model), Dataset.of(values), jobs=0, engine=engine)
    assert learned.status == "optimal"
    assert learned.program.args == (best,)
    assert learned.bits.noise == pytest.approx(bits, abs=upsynth.TOLERANCE)


@pytest.mark.parametrize(
    "make", [lambda: noise.within(-1), lambda: noise.exceptions(1, 3), lambda: noise.absolute_error(0)]
)
def test_a_noise_model_refuses_a_senseless_parameter(make):
    with pytest.raises(upsynth.DomainError, match="upsynth_noise_model"):
        make()


@pytest.mark.parametrize(
    ("prior", "value", "bits", "outside"),
    [
        (priors.reals(2, 0, 4, bits=3), (1.5, 2), 6, (1.5, 5)),
        (priors.uniform("abcd"), "c", 2, "e"),
        (priors.by_length("abcd", 4, shortest=1), "cab", 2 + 3 * 2, ""),
    ],
)
def test_a_prior_prices_the_input(prior, value, bits, outside):
    echo = variant(
        grammar=lambda: Grammar(echo=Rule("echo")), denotation=lambda: {"echo": lambda x: x}, input_prior=lambda: prior
    )
    model = upsynth.learn(echo, Dataset.of([value]), jobs=0)
    assert (model.inputs, model.bits.inputs) == ((value,), pytest.approx(bits))
    assert upsynth.explain(model, Dataset.of([outside]))[0].bits is None


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor", "lshift", "rshift"]
)
def test_an_operator_means_the_same_on_terms(name):
    apply = getattr(operator, name)
    domain = variant(
        grammar=lambda: Grammar(pair=Rule("pair", Integer(1, 5))),
        denotation=lambda: {"pair": lambda n, k: (apply(k, n), apply(k, 2), apply(3, k), apply(k + n, 2))},
        noise_model=lambda: noise.each(noise.within(1e-6)),
        input_prior=lambda: Prior(Integer(1, 3)),
    )
    data = Dataset.of([(apply(4, 3), apply(4, 2), apply(3, 4), apply(7, 2))])
    assert_contracts_hold(domain, data, strict=True, jobs=0, timeout=60)
    assert upsynth.learn(domain, data, jobs=0).status == "optimal"


def test_lists_and_arrays_serve_as_tuples():
    domain = variant(denotation=lambda: {**MEANINGS, "melody": lambda key, *steps: [step(key) for step in steps]})
    model = upsynth.learn(domain, Dataset.of(np.array(TUNES)), jobs=0)
    assert (model.text, [each.value for each in model.observations]) == (PROGRAM, TUNES)


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5, 6, 7, 7], [1, 2, 3, 4, 5, 6, 7, 19, 19, 20, 21, 1]])
def test_a_samples_bound_does_not_cut_the_search_short(values):
    """With many observations and a real number, `auto` starts from samples. Their best need not be the best of all."""
    domain = variant(
        grammar=lambda: Grammar(shift=[Rule("none"), Rule("shift", Real(0, 30, bits=3))]),
        denotation=lambda: {"none": lambda n: n, "shift": lambda n, by: n + by},
        noise_model=lambda: noise.exceptions(0.25, bits=4, tolerance=0.25),
        input_prior=lambda: Prior(Choice(range(4), bits=lambda n: 1 + n / 2)),
    )
    costs = [(1 + n / 2 - math.log2(0.75), n) for n in range(4)]
    best = min(
        1 + 3 * (by > 0) + sum(min([7] + [bits for bits, n in costs if n + by == value]) for value in values)
        for by in range(31)
    )
    model = upsynth.learn(domain, Dataset.of(values), jobs=0)
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(best, abs=upsynth.TOLERANCE))
