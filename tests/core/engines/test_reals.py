"""Real holes and the noise models for measurements, against closed forms and SciPy's densities."""

import math
from random import Random

import numpy as np
import pytest
from scipy import stats

import upsynth
from sample_domains import Custom
from upsynth import Dataset, Grammar, Prior, Real, Rule, noise, priors
from upsynth._engines.search.campaign import Schedule
from upsynth._engines.search.population import Member, Population

XS = np.linspace(0, 5, 12)
OFFSETS = (-2.0, 0.5, 3.0, 4.0)
CURVES = 1.7 * XS + np.array(OFFSETS)[:, None] + np.random.default_rng(0).normal(0, 0.2, (4, 12))


def lines(model, *scale):
    """One slope for all the curves, and an offset for each."""

    def meaning(own, slope, *scale):
        return (slope * XS + own["offset"], *scale) if scale else slope * XS + own["offset"]

    return Custom(
        Grammar(E=Rule("line", Real(-9, 9), *scale)), {"line": meaning}, model, Prior({"offset": Real(-9, 9)})
    )


def least_squares(curves):
    slope = np.polyfit(XS, curves.mean(0), 1)[0]
    return slope, (curves - slope * XS).mean(1)


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    """There is only one formula to find."""
    monkeypatch.setattr("upsynth._engines.search.campaign.SCHEDULE", Schedule(patience=4000))


@pytest.mark.parametrize("model", [noise.gaussian(0.2), lambda seen, made: 18 * float(np.sum((seen - made) ** 2))])
def test_shared_and_hidden_numbers_are_the_least_squares_ones(model):
    found = upsynth.learn(lines(model), Dataset.of(CURVES), jobs=0)
    slope, offsets = least_squares(CURVES)
    assert found.program.args[0] == pytest.approx(slope, abs=1e-4)
    assert [each["offset"] for each in found.inputs] == pytest.approx(offsets, abs=1e-3)


@pytest.mark.long
def test_a_shared_number_is_fitted_to_more_observations_than_the_sample():
    curves = 1.7 * XS + np.random.default_rng(1).normal(0, 0.2, (150, 12))
    found = upsynth.learn(lines(noise.gaussian(0.2)), Dataset.of(curves), jobs=0)
    assert found.program.args[0] == pytest.approx(least_squares(curves)[0], abs=1e-4)


def test_a_fitted_scale_is_the_root_mean_square_and_a_new_curve_becomes_a_row():
    found = upsynth.learn(lines(noise.gaussian(resolution=1e-4), Real(1e-3, 10)), Dataset.of(CURVES), jobs=0)
    slope, offsets = least_squares(CURVES)
    assert found.program.args[1] == pytest.approx((CURVES - slope * XS - offsets[:, None]).std(), rel=0.02)
    pytest.importorskip("pandas")
    frame = upsynth.explain(found, Dataset.of([slope * XS + 6, [1.0]])).to_frame()
    assert list(frame.columns) == ["offset", "bits"]
    assert frame["offset"].tolist() == pytest.approx([6, math.nan], abs=1e-3, nan_ok=True)


@pytest.mark.parametrize("model", [noise.student(0.2), noise.each(noise.absolute_error(0.2))])
def test_heavy_tails_pass_over_an_outlier(model):
    curves = CURVES.copy()
    curves[0, -1] += 40
    found = upsynth.learn(lines(model), Dataset.of(curves), jobs=0, engine="search")
    assert found.program.args[0] == pytest.approx(1.7, abs=0.06)
    assert [each["offset"] for each in found.inputs] == pytest.approx(OFFSETS, abs=0.3)


@pytest.mark.parametrize(("make", "law"), [(noise.gaussian, stats.norm(0, 0.5)), (noise.student, stats.t(3, 0, 0.5))])
def test_the_bits_are_those_of_the_density(make, law):
    errors = np.array([0.0, 0.3, -2.0])
    assert make(0.5, 1e-5)(errors, 0) == pytest.approx(-np.log2(law.pdf(errors) * 1e-5).sum())
    assert make(None, 1e-5)(errors, (0, 0.5)) == make(0.5, 1e-5)(errors, 0)
    assert make(0.5)(1.0, 1.0) == 0 <= make(1e-9, 0.1)(1.0, 1.0)
    assert make(0.5)([1.0, 2.0], [1.0, math.nan]) == make(0.5)([1.0, 2.0], [1.0]) == math.inf


@pytest.mark.parametrize("missing", [None, math.nan])
def test_a_missing_value_costs_nothing(missing):
    models = [noise.exact(), noise.within(1, 2), noise.exceptions(0.1, 5), noise.absolute_error(1, 2)]
    for model in [*models, noise.gaussian(1, 0.1), noise.student(1, 0.1)]:
        assert model(missing, 7.0) == 0
        assert noise.each(model)([missing, 1.0], [7.0, 1.0]) == pytest.approx(model(1.0, 1.0))
    assert noise.gaussian(1, 0.1)([missing, 1.0], [7.0, 2.0]) == noise.gaussian(1, 0.1)(1.0, 2.0)


def test_a_fitted_real_costs_half_the_logarithm_of_the_points():
    assert priors.fitted_real(256, 0, 1).cost(0.3) == 4


def test_a_bare_constant_is_seldom_the_parent_once_formulas_fit_far_better():
    """It is the only short program, so a choice by length would give it over a third of the children."""
    population, constant = Population(Random(0)), Member((0,), 7.0, [], 2640.0)
    formulas = [Member((number,), 30.0 + number, [], 2540.0) for number in range(1, 10)]
    for member in [constant, *formulas]:
        population.admit(member, member.tree, member.tree)
    for _ in range(500):
        population.parent_by_parsimony().children += 8
    assert 0 < constant.children < formulas[0].children / 5
