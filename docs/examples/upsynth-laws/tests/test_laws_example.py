import json
import math
from pathlib import Path
from random import Random
from statistics import stdev

import pytest
from attrs import evolve

import upsynth
from upsynth import Dataset, Node

pytest.importorskip("upsynth_laws")
SAVED = Path(__file__).parent / "models" / "laws-0.2.0.json"
TOPS = {"A": 2e5, "B": 3e5, "C": 7e5}
X, A = Node("x"), Node("a")


def number(value):
    return Node("number", float(value))


def evaluate(formula, x, parameters):
    return eval(formula.removeprefix("y = "), {**vars(math), **parameters, "x": x})


def model_of(term, noise_scale, curves, own_values=()):
    """A model with a given law, which takes no search. `own_values` holds each curve's `a`."""
    domain, dataset = upsynth.load_domain("laws"), Dataset.of(curves)
    context = domain.call("upsynth_context", dataset=dataset, settings={})
    inputs = [{"x": xs, **dict.fromkeys(context["parameters"], 1.0)} for xs, _ in curves]
    for hidden, value in zip(inputs, own_values, strict=False):
        hidden["a"] = value
    changes = {"context": context, "observations": dataset.observations, "inputs": tuple(inputs), "alternatives": ()}
    model = evolve(upsynth.load(SAVED), program=Node("law", term, noise_scale), **changes)
    return evolve(model, bits=model.objective.score(model.program, inputs, curves))


def curves_of(function, own_values, xs):
    return [(tuple(xs), tuple(function(a, x) for x in xs)) for a in own_values]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """Large values that grow in proportion to a root, at x values that differ and repeat, under other headings."""
    rng, path = Random(0), tmp_path_factory.mktemp("laws") / "growth.csv"
    points = [(name, rng.choice([1, 2, 5, 9, 14, 30]) / 1000) for name in TOPS for _ in range(9)]
    rows = [f"{TOPS[name] * math.sqrt(x) + rng.gauss(0, 200):.0f},{name},{x}" for name, x in points]
    path.write_text("\n".join(["mass,plant,days", *rows]))

    def stop(progress):
        if progress.best and progress.best < 27 * math.log2(200 * 4.13 / 0.1) + 30:  # The noise, and a short law.
            raise KeyboardInterrupt

    with pytest.raises(upsynth.Interrupted) as interrupted:
        upsynth.learn("laws", path, settings={"group": "plant", "x": "days", "y": "mass"}, jobs=0, progress=stop)
    return interrupted.value.model


def test_the_formula_and_each_groups_parameters_give_the_curves(learned):
    result = learned.details.json
    assert result["parameters"].keys() == TOPS.keys()
    for name, parameters in result["parameters"].items():
        assert len(parameters) == 1
        assert evaluate(result["formula"], 0.02, parameters) == pytest.approx(TOPS[name] * math.sqrt(0.02), rel=0.01)


def test_each_alternative_is_simpler_than_the_last():
    def law(program_bits, noise_bits):
        return upsynth.Alternative(X, (), "", upsynth.Bits(program_bits, 0.0, noise_bits))

    best, others = law(20, 100), [law(19.5, 100.6), law(27, 99), law(14, 120), law(17, 130), law(5, 300)]
    listed = upsynth.load_domain("laws").call("upsynth_alternatives", best=best, others=others)
    assert list(listed) == [others[2], others[4]]


def test_a_new_group_is_fitted_and_every_group_is_plotted(learned, tmp_path):
    (tmp_path / "new.csv").write_text("mass,days\n" + "".join(f"{5e5 * x},{x * x}\n" for x in (0.05, 0.1, 0.15)))
    (found,) = upsynth.explain(learned, tmp_path / "new.csv")
    assert learned.objective.run(learned.program, found.input)[0] == pytest.approx([25e3, 50e3, 75e3], rel=0.01)
    assert upsynth.report(learned).count("data:image/svg+xml") == len(TOPS)


def test_each_file_is_a_curve(tmp_path):
    upsynth.write_new_files(tmp_path, {"first.csv": b"x,y\n1,2\n2,4\n", "second.txt": b"# y x\n3 1\n6 2\n"})
    curves = [(Path(curve.name).name, curve.value) for curve in upsynth.read("laws", tmp_path).observations]
    assert curves == [("first.csv", ((1, 2), (2, 4))), ("second.txt", ((1, 2), (3, 6)))]


def test_a_number_is_printed_with_the_digits_that_it_needs():
    base, xs = 1.0000000412345678, [1e7 * i for i in range(1, 7)]
    term = Node("/", Node("*", number(math.pi), A), Node("**", number(base), X))
    model = model_of(term, 0.01, curves_of(lambda a, x: math.pi * a / base**x, (1, 2), xs), (1.0, 2.0))
    assert model.text.startswith("y = 3.1416 * a / 1.0000000412")
    assert evaluate(model.text, 5e7, {"a": 2}) == pytest.approx(2 * math.pi / base**5e7, abs=1e-4)


def test_a_small_drift_on_a_large_value_pays_and_is_printed():
    starts = (4e8 + 0.25, 9e8 + 0.75)
    curves = curves_of(lambda a, x: a + 0.01 * x, starts, range(8))
    drifting = model_of(Node("+", A, Node("*", number(0.01), X)), 1e-4, curves, starts)
    flat = model_of(A, 0.023, curves, [start + 0.035 for start in starts])
    assert drifting.bits.total < flat.bits.total - 50
    assert "400000000.25" in drifting.details.text


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (Node("+", X, number(-3)), "x - 3"),
        (Node("-", X, Node("*", X, number(-0.5))), "x + x * 0.5"),
        (Node("+", Node("/", number(-2), X), X), "x - 2 / x"),
        (Node("decay", number(-0.5)), "exp(0.5 * x)"),
        (Node("square", Node("+", number(-1), X)), "(x - 1) ** 2"),
        (Node("-", X, Node("square", number(-2))), "x - (-2) ** 2"),
        (Node("*", Node("log of x"), Node("power of x", number(1.5))), "log(x) * x ** 1.5"),
    ],
)
def test_the_printed_formula_is_tidy_and_computes_the_law(term, text):
    model = model_of(term, 1.0, [((2.0, 3.0), (0.0, 9.0))])
    assert model.text == f"y = {text}"
    assert [evaluate(text, x, {}) for x in (2.0, 3.0)] == pytest.approx(
        model.objective.run(model.program, model.inputs[0])[0]
    )


def test_a_decay_is_cheap_and_nesting_is_dear():
    def bits(term):
        return model_of(term, 1.0, curves_of(math.hypot, (1, 2), range(1, 9))).bits.program

    decay, logarithm = Node("decay", A), Node("log of x")
    assert bits(decay) == bits(Node("*", A, X)) < bits(Node("**", A, X))
    assert bits(Node("*", decay, logarithm)) < bits(Node("log", decay)) < bits(Node("tanh", Node("tanh", X)))


def test_a_polynomial_through_every_point_loses_to_the_line():
    curves = [((0.0, 1.0, 2.0), (0.1, 0.9, 2.1))]
    parabola = Node("+", number(0.1), Node("*", X, Node("+", number(0.6), Node("*", number(0.2), X))))
    assert model_of(X, 0.1, curves).bits.total < model_of(parabola, 1e-6, curves).bits.total


def test_samples_are_noisy_curves_of_the_law_that_can_be_read(tmp_path):
    xs = [float(x) for x in range(200)]
    model = model_of(Node("+", X, A), 0.5, curves_of(lambda a, x: x + a, (10, 20), xs), (10.0, 20.0))
    samples = upsynth.sample(model, 6)
    upsynth.write_samples(model, samples, tmp_path)
    assert [curve.value for curve in upsynth.read("laws", tmp_path).observations] == samples
    for sample_xs, ys in samples:
        offsets = [y - x for x, y in zip(sample_xs, ys, strict=True)]
        assert 9.8 < sum(offsets) / len(xs) < 20.2 and stdev(offsets) == pytest.approx(0.5, rel=0.2)


def test_a_model_of_release_0_2_0_opens_whole(tmp_path):
    saved, model = json.loads(SAVED.read_text()), upsynth.load(SAVED)
    upsynth.save(model, tmp_path / "again.json")
    for opened in (model, upsynth.load(tmp_path / "again.json")):
        assert (opened.text, list(opened.notes)) == ("y = log(x + 0.51865) * c", saved["notes"])
        assert opened.bits.total == pytest.approx(sum(saved["bits"].values()))
        assert len(opened.alternatives) == len(saved["alternatives"]) == 4
        assert opened.details.json["parameters"]["ivy"] == {"c": pytest.approx(7.8007, abs=1e-4)}
