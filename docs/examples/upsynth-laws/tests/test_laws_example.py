import math
from random import Random

import pytest

import upsynth

pytest.importorskip("upsynth_laws")
TOPS = {"A": 2e5, "B": 3e5, "C": 7e5}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Large values that grow in proportion to a root, at x values that differ and repeat, under other headings."""
    rng, path = Random(0), tmp_path_factory.mktemp("laws") / "growth.csv"
    points = [(name, rng.choice([1, 2, 5, 9, 14, 30]) / 1000) for name in TOPS for _ in range(9)]
    rows = [f"{TOPS[name] * math.sqrt(x) + rng.gauss(0, 200):.0f},{name},{x}" for name, x in points]
    path.write_text("\n".join(["mass,plant,days", *rows]))

    def stop(progress):
        if progress.best and progress.best < 27 * math.log2(200 * 4.13 / 0.12) + 25:  # The noise, and a short law.
            raise KeyboardInterrupt

    with pytest.raises(upsynth.Interrupted) as found:
        upsynth.learn("laws", path, settings={"group": "plant", "x": "days", "y": "mass"}, jobs=0, progress=stop)
    return found.value.model


def test_the_formula_and_each_groups_parameters_give_the_curves(model):
    found = model.details.json
    assert found["parameters"].keys() == TOPS.keys() and all(len(each) == 1 for each in found["parameters"].values())
    for name, own in found["parameters"].items():
        value = eval(found["formula"], {**vars(math), **own, "x": 0.02})
        assert value == pytest.approx(TOPS[name] * math.sqrt(0.02), rel=0.01)


def test_a_new_group_is_fitted_and_every_group_is_plotted(model, tmp_path):
    (tmp_path / "new.csv").write_text(
        "mass,plant,days\n" + "".join(f"{5e5 * x},D,{x * x}\n" for x in (0.05, 0.1, 0.15))
    )
    (found,) = upsynth.explain(model, tmp_path / "new.csv")
    assert model.objective.run(model.program, found.input)[0] == pytest.approx([25e3, 50e3, 75e3], rel=0.01)
    assert upsynth.report(model).count("data:image/svg+xml") == len(TOPS)
