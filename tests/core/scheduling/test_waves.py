"""The anytime search: time-outs, faults, workers and RANSAC."""

import math
import os
import time
from contextlib import closing
from pathlib import Path

import pytest

import upsynth
from sample_domains import Suffixes, Sums
from upsynth import Choice, Dataset, Grammar, Integer, Node, Prior, Ransac, Real, Rule, Sketch, hookimpl
from upsynth._domain.plugins import load_domain
from upsynth._model.fitting import Effort, learn_each
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.workers import Workers

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"
PROPOSED = 6 + 4 + 9 + 14 + 24  # The program 1 * n + 0, then the example's four inputs.


def test_a_solver_that_overruns_is_stopped_and_its_best_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("upsynth._scheduling.dispatching.GRACE", 0.1)
    model = upsynth.learn(PLUGIN, settings={"fault": "hang", "pid": tmp_path / "pid"}, timeout=2, jobs=1)
    assert (model.status, model.text, model.bits.total) == ("best-found", "1 * n + 0", PROPOSED)
    assert model.stopped == "time-out"
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def learned_on(workers, values, timeout=60, **settings):
    effort = Effort(engine="auto", timeout=timeout, jobs=None, seed=0, scheduler=None, progress=None)
    (model,) = learn_each(load_domain(PLUGIN), [Dataset.of(values)], settings, effort, workers)
    return model.text, model.status


def test_a_solve_that_overran_does_not_hold_its_worker_in_the_next_search(monkeypatch):
    monkeypatch.setattr("upsynth._scheduling.dispatching.GRACE", 0.1)
    with closing(start_workers(1, None, load_domain(PLUGIN))) as workers:
        assert learned_on(workers, [3, 8, 13, 23], timeout=2, fault="hang") == ("1 * n + 0", "best-found")
        assert learned_on(workers, [2, 9, 16, 30]) == ("7 * n + 2", "optimal")


def test_late_news_of_one_search_is_not_taken_for_the_next_ones():
    workers, sent = Workers(), []
    deliver, workers.send = workers.send, lambda message: (sent.append(message), deliver(message))
    assert learned_on(workers, [3, 8]) == ("5 * n + 3", "optimal")
    late = sent[:]
    workers.send = lambda message: list(map(deliver, [*late, message]))
    assert learned_on(workers, [2, 9, 16, 30]) == ("7 * n + 2", "optimal")


@pytest.mark.parametrize(("fault", "cause"), [("die", "A worker died"), ("memory", "out of memory")])
def test_the_search_takes_over_from_a_failed_worker(fault, cause):
    model = upsynth.learn(PLUGIN, settings={"fault": fault}, jobs=1)
    assert (model.status, model.route, model.text) == ("optimal", "search", "5 * n + 3")
    assert cause in str(model)
    assert upsynth.learn(PLUGIN, jobs=1).route == "table"


class Words:
    """Only its own search can find a program. `then` runs after its one proposal."""

    def __init__(self, then):
        self.then = then

    @hookimpl
    def upsynth_grammar(self):
        return Sketch(Grammar(word=Rule("word", upsynth.Opaque(len))), concrete_only=True)

    @hookimpl
    def upsynth_denotation(self):
        return {"word": lambda _, word: word}

    @hookimpl
    def upsynth_noise_model(self):
        return upsynth.noise.exact()

    @hookimpl
    def upsynth_input_prior(self):
        return Prior()

    @hookimpl
    def upsynth_propose(self, seconds):
        yield upsynth.Proposal(Node("word", "ab"))
        self.then(seconds)


class Tails(Words):
    """A word's tail is opaque, unless the word has none."""

    @hookimpl
    def upsynth_grammar(self):
        return Sketch(Grammar(word=Rule("word", Choice(["a", "ab"]))), concrete_only=True)

    @hookimpl
    def upsynth_denotation(self):
        return {"word": lambda tail, word: word + tail}

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(lambda word: upsynth.Opaque(len) if word[2:] else "")

    @hookimpl
    def upsynth_propose(self, values):
        yield upsynth.Proposal(Node("word", "ab"), [word[2:] for word in values])


@pytest.mark.parametrize("words", [["ab", "abcd"], ["abcd", "ab"]])
def test_one_opaque_input_anywhere_leaves_the_search_to_the_domain(words):
    model = upsynth.learn(Tails(None), Dataset.of(words), jobs=0)
    assert (model.bits.total, model.status, model.route, model.stopped) == (1 + 2, "best-found", "proposal", "finished")


def out_of_time(seconds):
    raise TimeoutError


@pytest.mark.parametrize(
    ("then", "stopped"),
    [
        (lambda seconds: None, "finished"),
        (time.sleep, "time-out"),
        (out_of_time, "time-out"),
        (lambda _: os._exit(1), "failure"),
    ],
)
def test_a_result_says_why_a_domains_own_search_stopped(then, stopped):
    model = upsynth.learn(Words(then), Dataset.of(["ab"]), jobs=1, timeout=2 if then is time.sleep else 60)
    assert (model.status, model.route, model.stopped) == ("best-found", "proposal", stopped)
    assert ("longer --timeout" in str(model)) == (stopped == "time-out")


def test_more_time_is_advised_only_if_time_ran_out():
    with pytest.raises(upsynth.NoProgramError, match="found no program") as caught:
        upsynth.learn(Words(lambda seconds: None), Dataset.of(["cd"]), jobs=0)
    assert "--timeout" not in str(caught.value) and not caught.value.proven


def test_a_proposer_that_names_its_lane_runs_on_every_worker():
    class Laned(Words):
        @hookimpl
        def upsynth_propose(self, lane, lanes):
            yield upsynth.Proposal(Node("word", "ab"[: lane + 1]), trace={lane: lanes})

    model = upsynth.learn(Laned(None), Dataset.of(["ab"]), jobs=2)
    assert (model.program, model.trace) == (Node("word", "ab"), {0: 2, 1: 2})


def test_each_lane_that_proposed_trains_on_its_own_trace():
    class Trained(Words):
        @hookimpl
        def upsynth_propose(self, lane):
            if lane < 2:
                yield upsynth.Proposal(Node("word", "ab"), trace={lane: f"search {lane}"})

        @hookimpl
        def upsynth_train(self, trace, lane):
            return {lane: f"trained after {trace[lane]}"}

    model = upsynth.learn(Trained(None), Dataset.of(["ab"]), jobs=3)
    assert model.trace == {0: "trained after search 0", 1: "trained after search 1"}


def test_large_data_gets_one_lane_and_the_time_to_score_a_first_program(monkeypatch):
    class Late(Words):
        @hookimpl
        def upsynth_propose(self, values, lane, lanes):
            time.sleep(0.3)
            yield upsynth.Proposal(Node("word", values[0]), [None], trace={lane: lanes})

    monkeypatch.setattr("upsynth._scheduling.dispatching.GRACE", 0)
    model = upsynth.learn(Late(None), Dataset.of(["ab" * 6_000_000]), jobs=2, timeout=0.29)
    assert (model.trace, model.stopped) == ({0: 1}, "time-out")


def test_no_program_in_time_differs_from_no_program_at_all():
    with pytest.raises(upsynth.NoProgramError, match="longer --timeout"):
        upsynth.learn(PLUGIN, settings={"fault": "silent"}, timeout=0.2, jobs=1)
    with pytest.raises(upsynth.NoProgramError, match="no program in the grammar"):
        upsynth.learn(PLUGIN, Dataset.of([-1]), jobs=0)


def test_a_proven_program_does_not_depend_on_the_workers():
    class Ties:
        """Nine sketches, of which several hold a best program."""

        @hookimpl
        def upsynth_grammar(self):
            return [Sketch(Grammar(E=Rule("k", Choice([i, 20 - i], bits=1))), name=str(i)) for i in range(9)]

        @hookimpl
        def upsynth_denotation(self):
            return {"k": lambda _, k: k}

        @hookimpl
        def upsynth_noise_model(self):
            return lambda x, z: abs(z - x)

        @hookimpl
        def upsynth_input_prior(self):
            return Prior()

    models = [upsynth.learn(Ties, Dataset.of([4, 16]), jobs=jobs) for jobs in (0, 1, 3)]
    assert {(m.status, m.sketch, m.program, m.bits.total) for m in models} == {("optimal", "4", models[0].program, 13)}


def test_progress_only_improves_and_ends_at_the_answer():
    seen = []
    rows = [(stem, stem + "s") for stem in ("ab", "cab", "bb", "ac")]
    model = upsynth.learn(Suffixes("abcs", 2, 4), Dataset.of(rows), jobs=1, progress=seen.append)
    bests = [step.best for step in seen if step.best is not None]
    assert bests == sorted(bests, reverse=True)
    assert seen[-1].best == model.bits.total == pytest.approx(seen[-1].bound, abs=upsynth.TOLERANCE)


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_ransac_scores_everything_and_claims_no_proof(engine):
    stems = ("a", "b", "ab", "ba", "aa", "bb")
    data = Dataset.of((stem, stem + "s") for stem in stems)
    model = upsynth.learn(Suffixes("abs", 2, 3, branches=1), data, ransac=Ransac(2, rounds=2), engine=engine, jobs=0)
    assert (model.status, model.lower_bound, model.inputs) == ("best-found", None, stems)
    assert model.program == Node("row", Node("always", ""), Node("always", "s"))


def test_many_observations_with_a_real_constant():
    model = upsynth.learn(Sums(hidden=Integer(0, 15)), Dataset.of([n + 0.5 for n in range(16)]), jobs=0)
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(3 * math.log2(3) + 4 + 16 * 4))


@pytest.mark.parametrize(
    "options", [{"engine": "fast"}, {"timeout": 0}, {"timeout": math.nan}, {"jobs": -1}, {"ransac": Ransac(0)}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(upsynth.InputError):
        upsynth.learn(PLUGIN, **options)


def test_a_deep_sketch_yields_its_shallow_program_at_once():
    def stop_at_first_program(progress):
        if progress.best is not None:
            raise KeyboardInterrupt

    with pytest.raises(upsynth.Interrupted) as stop:
        upsynth.learn(Sums(depth=8), Dataset.of([1.5, 3.5, 5.5, 7.5]), jobs=1, progress=stop_at_first_program)
    assert stop.value.model.bits.total == pytest.approx(5 * math.log2(3) + 4 + 4 * 2)


@pytest.mark.long
def test_a_hard_sketch_leaves_time_for_the_others():
    class HardThenEasy(Sums):
        @hookimpl
        def upsynth_grammar(self):
            # The general search cannot exhaust a real number, so the first sketch has to be solved again.
            return [
                Sketch(Grammar(E=Rule("number", hole)), name=name)
                for name, hole in {"1": Real(0, 1, 0), "2": Choice([2], 3)}.items()
            ]

        @hookimpl
        def upsynth_propose(self, objective, seconds):
            tried.append(objective.sketch.name)
            time.sleep(2 * seconds if len(tried) == 1 else 0)  # A proposal's share is half of its job's.
            return []

    tried = []
    model = upsynth.learn(HardThenEasy(), Dataset.of([2]), timeout=6, jobs=0)
    assert (model.text, model.status, tried) == ("number(2)", "optimal", ["1", "2", "1"])
