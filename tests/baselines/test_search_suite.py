"""The suite `search`, and its baseline."""

import math

import numpy as np
import pytest

from upsynth_baselines import Curves, Formula
from upsynth_baselines.results import Results
from upsynth_baselines.rivals.metropolis import seconds_to_reach
from upsynth_baselines.suites.search import plan
from upsynth_baselines.suites.search.bic import bic
from upsynth_baselines.suites.search.domains import DOMAINS
from upsynth_baselines.suites.search.planted import plant, seconds_to_match, speed_findings
from upsynth_baselines.trials import Options


@pytest.mark.parametrize("name", DOMAINS)
@pytest.mark.long
def test_the_search_matches_each_domains_first_planted_program(name):
    assert all(plant(name, number, 0).bits < math.inf for number in range(3))
    assert seconds_to_match(plant(name, 0, 0), jobs=0, engine="search") is not None


def test_the_baseline_solves_an_easy_case_and_never_beats_the_impossible():
    case = plant("sieves", 0, 0, observations=3)
    assert seconds_to_reach(case.objective, case.values, case.bits + 0.01, 100, seed=0) is not None
    assert seconds_to_reach(case.objective, case.values, 0, 0.2, seed=0) is None


def test_a_formula_is_judged_on_its_own_least_squares_fit():
    xs = np.arange(6.0)
    groups = [(xs, slope * xs + np.random.default_rng(0).normal(size=6)) for slope in (1, 300)]
    squares = sum(np.polyfit(*group, 1, full=True)[1][0] for group in groups)
    assert bic(Formula("a * x + b"), groups) == pytest.approx(12 * math.log(squares / 12) + (4 + 5) * math.log(12))
    with pytest.raises(ValueError, match="no part of a formula"):
        bic(Formula("print(x)"), groups)


def test_data_may_hold_only_the_list_functions(tmp_path):
    (tmp_path / "concepts.jsonl").write_text('{"number": 7, "pairs": [[[1], [1]], [[2], [2]]]}\n')
    effort = {"seed": 0, "protocol": "quick", "timeout": 1, "jobs": 0, "scheduler": None}
    options = Options(data=tmp_path, output=tmp_path, quick=True, **effort)
    tasks = {trial.task for trial in plan(options, {Curves: {}}).trials}
    assert {"lists-7", "curves-example"} <= tasks


def test_speeds_are_compared_only_where_both_solve():
    times = {("a", "upsynth"): 1.0, ("a", "metropolis"): 8.0, ("b", "upsynth"): 2.0, ("b", "metropolis"): None}
    results = Results({key: [{"seconds": seconds, "solved": bool(seconds)}] for key, seconds in times.items()})
    (table,) = speed_findings(results).tables
    assert table.lines[-1] == {"Case": "solved", "upsynth": "2", "metropolis": "1"}
    assert "On the 1 that both solve, upsynth is 8.0 times" in table.note
