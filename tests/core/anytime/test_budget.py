import math
import time
from itertools import count

import pytest

import upsynth
from upsynth import Dataset, Grammar, Node, Opaque, Prior, Proposal, Rule, Sketch, TimeBudget, hookimpl


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", clock)
    return clock


def test_steps_stop_at_the_deadline(clock):
    budget, taken = TimeBudget(2.5), []
    for step in budget.iterate(count()):
        taken.append(step)
        clock.now += 1
    assert (taken, budget.cut_short, budget.remaining, budget.elapsed) == ([0, 1, 2], True, 0, 3)
    with pytest.raises(TimeoutError):
        budget.raise_if_expired()


def test_a_search_that_skips_nothing_is_not_cut_short(clock):
    budget = TimeBudget(1)
    for _ in budget.iterate(range(1)):
        clock.now += 5
    assert not budget.cut_short


def test_a_share_expires_first_and_tells_the_whole(clock):
    budget = TimeBudget(100)
    clock.now = 10
    phase = budget.share(0.5, reserve=30)
    assert phase.remaining == 30
    clock.now = 40
    assert phase.share(1).expired() and not budget.expired()
    assert phase.cut_short and budget.cut_short


def test_the_slowest_scoring_shortens_the_budget_and_its_shares(clock):
    budget = TimeBudget(100)
    phase = budget.share(1)
    for seconds in (1, 5, 2):
        budget.reserve_for_scoring(seconds)
    assert budget.remaining == phase.remaining == 80
    budget.reserve_for_scoring(1000)
    assert budget.remaining == pytest.approx(10)


def test_an_endless_budget_has_endless_shares():
    budget = TimeBudget()
    budget.reserve_for_scoring(3)
    assert budget.share(0.1, reserve=5).remaining == math.inf
    assert budget.share(0).expired()


def counting_domain(clock, steps):
    """Each step of its search takes a second and finds a shorter program, and scoring takes three."""

    def slow_noise(observed, output):
        clock.now += 3
        return 0

    class Counting:
        @hookimpl
        def upsynth_grammar(self):
            return Sketch(Grammar(start=Rule("steps", Opaque(lambda done: 1000 - done), show="{}")), concrete_only=True)

        @hookimpl
        def upsynth_denotation(self):
            return {"steps": lambda nothing, done: done}

        @hookimpl
        def upsynth_noise_model(self):
            return slow_noise

        @hookimpl
        def upsynth_input_prior(self):
            return Prior()

        @hookimpl
        def upsynth_propose(self, budget):
            yield Proposal(Node("steps", 0), (None,))
            done = 0
            for _ in budget.iterate(range(steps)):
                clock.now += 1
                done += 1
            yield Proposal(Node("steps", done), (None,))

    return Counting


@pytest.mark.parametrize(("steps", "text", "stopped"), [(5, "5", "finished"), (500, "75", "time-out")])
def test_the_core_keeps_time_for_the_last_answer_and_reports_a_time_out(clock, steps, text, stopped):
    model = upsynth.learn(counting_domain(clock, steps), Dataset.of([1]), timeout=100, jobs=0)
    assert (model.text, model.stopped) == (text, stopped)
