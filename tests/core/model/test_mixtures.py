"""Mixtures: their selection against brute force, and every use of one that was learned."""

import json
import math
from itertools import product

import numpy as np
import pytest

import upsynth
from upsynth import Dataset, Grammar, Integer, Prior, Rule, Sketch, hookimpl
from upsynth._model.mixtures.groups import otsu_split
from upsynth._model.mixtures.selection import Selector
from upsynth._showing.text import summary


class Progressions:
    """Rows of four numbers: a hidden start, and a step that the program fixes. There is no noise."""

    @hookimpl
    def upsynth_grammar(self):
        return Grammar(row=Rule("step", Integer(0, 7), show="step {}"))

    @hookimpl
    def upsynth_denotation(self):
        return {"step": lambda start, step: tuple(start + i * step for i in range(4))}

    @hookimpl
    def upsynth_noise_model(self):
        return lambda seen, made: sum(
            upsynth.ite(a == b, 0.0, math.inf) for a, b in zip(seen, made, strict=True) if a is not None
        )

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Integer(0, 15))


class Grouped(Progressions):
    """The same, where the domain proposes the groups."""

    def __init__(self, groups):
        self.groups = groups

    @hookimpl
    def upsynth_defaults(self):
        return {"programs": "auto"}

    @hookimpl
    def upsynth_groups(self):
        return self.groups


class WithCases(Grouped):
    """The same, with a second sketch whose programs are cheaper."""

    @hookimpl
    def upsynth_grammar(self):
        cheap = Grammar(row=Rule("step", Integer(0, 7, bits=1)))
        return [Sketch(super().upsynth_grammar(), name="plain"), Sketch(cheap, name="cases", is_mixture=True)]


def row(start, step):
    return tuple(start + i * step for i in range(4))


STRAY, IMPOSSIBLE = row(4, 7), (1, 0, 9, 2)
ROWS = [row(1, 2), row(0, 5), row(7, 2), STRAY, row(3, 2), row(9, 5), IMPOSSIBLE, row(8, 2)]
ASSIGNMENTS = (0, 1, 0, None, 0, 1, None, 0)


@pytest.fixture(scope="module")
def mixture():
    return upsynth.learn(Progressions(), Dataset.of(ROWS), programs="auto", jobs=0, engine="search", timeout=600)


@pytest.mark.long
def test_the_rows_are_sorted_among_their_programs(mixture):
    assert [component.text for component in mixture.components] == ["step 2", "step 5"]
    assert mixture.assignments == ASSIGNMENTS
    assert [observation.value for observation in mixture.unexplained] == [STRAY, IMPOSSIBLE]
    assert (mixture.status, mixture.lower_bound, mixture.stopped) == ("best-found", None, "finished")


@pytest.mark.long
def test_the_bits_count_programs_shares_choices_and_inputs(mixture):
    choices = 4 * math.log2(7 / 4) + 2 * math.log2(7 / 2) + math.log2(7)
    assert mixture.bits.program == pytest.approx(3 * 3 + 2 * (1 + math.log2(7) / 2))
    assert mixture.bits.inputs == pytest.approx(7 * 4 + choices)
    assert "No program was found for 1 of the observations" in mixture.notes[0]


@pytest.mark.long
def test_data_from_one_program_stays_whole_at_the_same_bits():
    data = Dataset.of([row(start, 3) for start in range(5)])
    whole = upsynth.learn(Progressions(), data, programs="auto", jobs=0, engine="search", timeout=600)
    assert whole.assignments == (0,) * 5
    assert whole.bits == upsynth.learn(Progressions(), data, jobs=0).bits


@pytest.mark.long
def test_a_fixed_number_of_programs_is_kept_to_on_workers():
    found = upsynth.learn(Progressions(), Dataset.of(ROWS[:6]), programs=2, jobs=1, engine="search", timeout=600)
    assert (found.assignments, found.strays) == (ASSIGNMENTS[:6], ())


def test_selection_finds_the_cheapest_assignment():
    rng = np.random.default_rng(0)
    for _ in range(5):
        program_bits, costs = rng.uniform(5, 20, 3), rng.uniform(0, 60, (3, 6))
        counts = [1, 1, 3, 1, 2, 1]

        def bits(owners, program_bits=program_bits, costs=costs, counts=counts):
            repeated = np.repeat(owners, counts).tolist()
            pairs = zip(repeated, np.repeat(range(6), counts), strict=True)
            data = sum(costs[owner, i] - math.log2(repeated.count(owner) / 9) for owner, i in pairs)
            return data + program_bits[list(set(owners))].sum() + (len(set(owners)) - 1) * (1 + math.log2(9) / 2)

        found = Selector(program_bits, costs, np.array(counts, dtype=float), None).best(frozenset(), [0, 1, 2])
        assert found.bits == pytest.approx(bits(found.assignments.tolist()))
        assert found.bits == pytest.approx(min(map(bits, product(range(3), repeat=6))), abs=1)


def test_otsus_threshold_leaves_the_least_variance():
    for numbers in np.sort(np.random.default_rng(0).exponential(size=(20, 9))):
        within = {cut: cut * numbers[:cut].var() + (9 - cut) * numbers[cut:].var() for cut in range(1, 9)}
        assert otsu_split(numbers) == min(within, key=within.get)


def test_a_count_weighs_as_much_as_copies_do():
    rows, counts = [row(1, 2), row(3, 2), row(0, 5), STRAY], [2, 1, 4, 1]
    counted = upsynth.learn(
        Progressions(), Dataset.of(rows, counts), programs="auto", jobs=0, engine="search", timeout=600
    )
    copies = Dataset.of([values for values, count in zip(rows, counts, strict=True) for _ in range(count)])
    copied = upsynth.learn(Grouped([[0, 1, 2], [3, 4, 5, 6], [7]]), copies, jobs=0)
    assert counted.assignments == (1, 1, 0, None)
    assert (counted.text, counted.shares) == (copied.text, (4 / 7, 3 / 7))
    assert counted.bits.total == pytest.approx(copied.bits.total)


def test_one_program_has_a_mixtures_keys_only_if_that_number_is_asked_for(tmp_path):
    data = Dataset.of([row(1, 2), row(3, 2)])
    model = upsynth.learn(Progressions(), data, programs=1, jobs=0)
    upsynth.save(model, tmp_path / "model.json")
    for found in map(summary, (model, upsynth.load(tmp_path / "model.json", Progressions()))):
        assert found["programs"] == [{"program": "step 2", "observations": 2, "bits": 11.0}]
        assert (found["assignments"], found["status"]) == ([0, 0], "optimal")
    assert "assignments" not in summary(upsynth.learn(Progressions(), data, jobs=0))


def test_an_interrupt_leaves_the_best_mixture_so_far():
    def interrupt(progress):
        if progress.best is not None:
            raise KeyboardInterrupt

    with pytest.raises(upsynth.Interrupted) as stop:
        upsynth.learn(Progressions(), Dataset.of(ROWS[:2]), programs="auto", jobs=0, progress=interrupt)
    assert stop.value.model.stopped == "interrupt"
    assert {component.text for component in stop.value.model.components} <= {"step 2", "step 5"}


def test_explain_tries_only_the_values_on_the_domains_shortlist():
    class Shortlisting(Grouped):
        @hookimpl
        def upsynth_shortlist(self, values):
            return [position for position, value in enumerate(values) if value[0] != 6]

    found = upsynth.learn(Shortlisting([[0, 2], [1]]), Dataset.of(ROWS[:3]), jobs=0)
    explanations = upsynth.explain(found, Dataset.of([row(6, 2), row(5, 2)]))
    assert [explanation.input for explanation in explanations] == [None, 5]


@pytest.mark.long
def test_explain_names_the_best_program_and_pays_for_its_share(mixture):
    found = upsynth.explain(mixture, Dataset.of([row(6, 5), row(6, 1)]))
    assert [(explanation.component, explanation.input) for explanation in found] == [(1, 6), (None, None)]
    assert found[0].bits == pytest.approx(4 + math.log2(3))
    assert found.to_frame()["component"].tolist()[0] == 1


@pytest.mark.long
def test_samples_come_from_each_program_by_its_share(mixture):
    steps = [values[1] - values[0] for values in upsynth.sample(mixture, 600)]
    assert set(steps) == {2, 5}
    assert steps.count(2) / 600 == pytest.approx(2 / 3, abs=0.06)


@pytest.mark.long
def test_complete_averages_over_the_programs(mixture):
    vague, clear = upsynth.complete(mixture, Dataset.of([(1, None, None, None), (1, 6, None, None)]))
    assert [(tuple(answer.value), round(answer.probability, 3)) for answer in vague.answers] == [
        (row(1, 2), 0.667),
        (row(1, 5), 0.333),
    ]
    assert [tuple(answer.value) for answer in clear.answers] == [row(1, 5)]


@pytest.mark.long
def test_a_saved_mixture_opens_whole(mixture, tmp_path):
    upsynth.save(mixture, tmp_path / "model.json")
    opened = upsynth.load(tmp_path / "model.json", Progressions())
    assert (opened.observations, opened.groups, opened.bits) == (mixture.observations, mixture.groups, mixture.bits)
    assert upsynth.show(opened) == upsynth.show(mixture)


@pytest.mark.parametrize("damage", [{"groups": [0] * 8}, {"components": []}, {"stopped": "proven"}])
@pytest.mark.long
def test_a_damaged_mixture_is_refused(mixture, tmp_path, damage):
    upsynth.save(mixture, path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(upsynth.InputError, match="damaged"):
        upsynth.load(path, Progressions())


@pytest.mark.long
def test_the_report_has_each_program_and_what_none_explains(mixture):
    page = upsynth.report(mixture)
    head, first, second = page.split("<h2 ")
    assert "[1, 0, 9, 2]" in head
    assert "[7, 9, 11, 13]" in first
    assert "[9, 14, 19, 24]" in second


@pytest.mark.long
def test_code_for_one_program_gets_a_clear_error(mixture):
    with pytest.raises(upsynth.InputError, match="not a mixture"):
        _ = mixture.program


def test_a_domain_may_propose_the_groups_and_make_a_mixture_its_default():
    found = upsynth.learn(Grouped([[1, 5], [0, 2, 4, 7], [3], [6]]), Dataset.of(ROWS), jobs=0)
    assert found.assignments == ASSIGNMENTS
    with pytest.raises(upsynth.DomainError, match="exactly one group"):
        upsynth.learn(Grouped([[0, 1]]), Dataset.of(ROWS), jobs=0)


def test_a_sketch_that_is_itself_a_mixture_serves_only_a_single_program():
    domain, data = WithCases([[0, 1]]), Dataset.of([row(1, 2), row(3, 2)])
    assert upsynth.learn(domain, data, programs=1, jobs=0).sketch == "cases"
    assert upsynth.learn(domain, data, jobs=0).components[0].sketch == "plain"


def test_the_estimator_clusters():
    estimator = upsynth.Estimator(Grouped([[0, 2, 4], [1, 5], [3]]), jobs=0).fit(ROWS[:6])
    assert estimator.labels_.tolist() == [0, 1, 0, -1, 0, 1]
    assert estimator.predict([row(2, 5), row(2, 2), IMPOSSIBLE]).tolist() == [1, 0, -1]
    assert estimator.transform([row(2, 5)]).tolist() == [[2.0]]


@pytest.mark.parametrize("options", [{"programs": 0}, {"programs": "many"}, {"programs": 9}, {"programs": 2, "top": 3}])
def test_bad_options_are_refused(options):
    with pytest.raises(upsynth.InputError):
        upsynth.learn(Progressions(), Dataset.of(ROWS), jobs=0, **options)
