"""`upsynth check` catches each planted fault, and names the hook and the fix."""

import math
import re
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

import pytest

import upsynth
from melody_domain import MEANINGS, MELODY, STAY, TUNES, UP, variant, with_up
from upsynth import (
    Choice,
    Dataset,
    Details,
    Grammar,
    Integer,
    Node,
    Opaque,
    Prior,
    Proposal,
    Real,
    Repeat,
    Rule,
    Sketch,
    equal,
    ite,
    noise,
)
from upsynth.testing import assert_contracts_hold

QUICK = {"jobs": 0, "timeout": 60}


class Tune(NamedTuple):
    first: int
    second: int
    third: int


def with_steps(*rules, **others):
    return variant(grammar=lambda: Grammar(melody=MELODY, step=rules, **others))


def with_noise(model):
    return variant(noise_model=lambda: model)


def with_prior(*args):
    return variant(input_prior=lambda: Prior(*args))


def with_sketch(**bounds):
    return variant(grammar=lambda: Sketch(Grammar(melody=MELODY, step=[UP, STAY]), **bounds))


def unmarked():
    return SimpleNamespace(**{**vars(variant()), "upsynth_noise_model": lambda: noise.exact()})


def forgetful():
    """Its noise model is another one each time that it is asked for."""
    calls = count()
    return variant(
        noise_model=lambda: noise.exceptions(0.01, bits=next(calls)), example=lambda: Dataset.of([(9, 0, 0)])
    )


def drifting():
    """Prints a counter, which a saved model does not hold."""
    calls = count()
    return variant(show=lambda: str(next(calls)))


def own_search(inferred, inputs=None, space=None):
    """The first note is the input, and the domain proposes that the tune rises."""
    return variant(
        grammar=lambda: Sketch(Grammar(rise=Rule("rise", Opaque(1))), concrete_only=True),
        denotation=lambda: {"rise": lambda first, step: (first, first + step)},
        noise_model=lambda: noise.exact(),
        input_prior=lambda: Prior(space or Opaque(3)),
        example=lambda: Dataset.of([(1, 3), (4, 6)]),
        propose=lambda: [Proposal(Node("rise", 2), inputs)],
        infer=lambda: inferred,
    )


FAULTS = {
    "probabilities that add up to 2": (
        with_steps(Rule("up", *UP.parts, bits=0), Rule("stay", bits=0)),
        "costs",
        "upsynth_grammar: the probabilities of the rules of 'step' add up to 2",
    ),
    "wrong inferred inputs": (own_search([0], (1, 4)), "optional", "upsynth_infer: none of its inputs"),
    "inferred inputs outside the space": (
        own_search(["nonsense"], (1, 4), Integer(0, 7)),
        "optional",
        "upsynth_infer: none of its inputs",
    ),
    "wrong inferred inputs for a proposal": (own_search([0]), "optional", "upsynth_infer or upsynth_propose"),
    **{
        f"no {hook}": (variant(**{hook: None}), "hooks", f"upsynth_{hook} is missing; add it")
        for hook in ("grammar", "denotation", "noise_model", "input_prior")
    },
    "misspelled": (variant(exampel=lambda: None), "hooks", "upsynth_exampel is not a hook.*'upsynth_example'"),
    "unmarked": (unmarked(), "hooks", "upsynth_noise_model needs @upsynth.hookimpl"),
    "unknown parameter": (variant(noise_model=lambda x: 0), "hooks", "upsynth_noise_model cannot take x;.*sketch"),
    "keyword only": (variant(grammar=lambda *, context: 0), "hooks", "upsynth_grammar .*make it a plain parameter"),
    "no dataset": (variant(example=lambda: TUNES), "hooks", r"upsynth_example .*Dataset\.of"),
    "no observations": (variant(example=lambda: Dataset(TUNES)), "hooks", r"upsynth_example .*Dataset\.of"),
    "no settings": (variant(settings=lambda: {"a": 1}), "hooks", "upsynth_settings must return .*Setting"),
    "crash": (variant(context=lambda: 1 / 0), "grammar", r"upsynth_context \(.*test_checking.py, line \d+\).*Zero"),
    "no grammar": (variant(grammar=lambda: None), "grammar", "upsynth_grammar must return a Grammar"),
    "no rule": (with_steps(UP, "stay"), "grammar", r"upsynth_grammar: 'stay' .*write Rule"),
    "undefined": (with_steps(UP, Rule("stay", "rest")), "grammar", "upsynth_grammar: .*'rest'.*define it"),
    "unreachable": (with_steps(UP, rest=STAY), "grammar", "upsynth_grammar: 'rest' cannot be reached.*remove it"),
    "endless": (with_steps(Rule("up", "step")), "grammar", "upsynth_grammar: .*'step' can never end; add a rule"),
    "no depth": (with_sketch(depth=0), "grammar", "upsynth_grammar: .*make it 1 or more"),
    "reversed integer": (with_steps(Rule("up", Integer(7, 0))), "grammar", "upsynth_grammar: .*lower first"),
    "reversed real": (with_steps(Rule("up", Real(7, 0))), "grammar", "upsynth_grammar: .*lower first"),
    "reversed repeat": (with_steps(Rule("up", Repeat("step", 1, 3))), "grammar", "upsynth_grammar: .*longest"),
    "no meaning": (with_steps(UP, Rule("down")), "denotation", "upsynth_denotation has no meaning for 'down'; add"),
    "no state": (with_up(lambda k: k), "denotation", "upsynth_denotation: .*'up'.*function of the state"),
    "uncalled maker": (with_noise(noise.exact), "denotation", "upsynth_noise_model .*call its maker"),
    "no prior": (variant(input_prior=lambda: Integer(0, 11)), "denotation", "upsynth_input_prior must return a Prior"),
    "negative rule": (with_steps(UP, Rule("stay", bits=-1)), "costs", "upsynth_grammar: rule 'stay' costs -1.*zero"),
    "negative hole": (with_steps(Rule("up", Choice([4], -2))), "costs", "upsynth_grammar: .*-2 bits; make it zero"),
    "negative input": (with_prior(Choice(range(12), lambda n: 10 - n)), "costs", "upsynth_input_prior: .*-1 bits"),
    "negative prior": (with_prior(Integer(0, 11), lambda n: -n), "costs", "upsynth_input_prior: .*make it zero"),
    "empty prior": (with_prior(Choice([])), "costs", "upsynth_input_prior: .*give it one"),
    "list of holes": (with_prior([Integer(0, 11)]), "costs", "upsynth_input_prior: .*in a tuple"),
    "unhashable": (with_prior(Choice([[0]])), "costs", "upsynth_input_prior .*tuples in place of lists"),
    "negative noise": (with_noise(lambda x, y: x[0] - y[0]), "costs", "upsynth_noise_model: .*make it zero"),
    "negative if equal": (with_noise(lambda x, y: ite(equal(x, y), -1, 9)), "costs", "upsynth_noise_model: .*-1 bits"),
    "undefined noise": (with_noise(lambda x, y: math.nan), "costs", "upsynth_noise_model: .*nan bits"),
    "truth as noise": (with_noise(equal), "costs", "upsynth_noise_model: .*return bits"),
    "noise of one": (with_noise(noise.within(1)), "costs", r"upsynth_noise_model: .*noise\.each"),
    "uncalled": (
        variant(denotation=lambda: {**MEANINGS, "melody": lambda key, *steps: steps}),
        "costs",
        "upsynth_denotation: .*call each subprogram",
    ),
    "always raises": (variant(denotation=lambda: {**MEANINGS, "melody": lambda *_: 1 / 0}), "costs", r"line \d+.*Zero"),
    "opaque": (with_steps(Rule("up", Opaque())), "meaning", "upsynth_grammar: .*concrete_only"),
    "high floor": (with_sketch(floor=100), "floors", "upsynth_grammar: .*lower the floor"),
    "impure": (forgetful(), "route", "the hooks are not pure"),
    "no proposer": (
        variant(grammar=lambda: Sketch(Grammar(melody=MELODY, step=Rule("up", Opaque())), concrete_only=True)),
        "route",
        "needs upsynth_propose; add it",
    ),
    "unlisted type": (variant(example=lambda: Dataset.of([Tune(0, 4, 7)])), "saving", "Tune.*upsynth_types lists"),
    "bad show": (with_steps(Rule("up", Integer(0, 7), show="{} {}")), "saving", "upsynth_grammar, in a rule's show"),
    "state": (drifting(), "saving", "upsynth_types: .*prints differently.*free of other state"),
    "short list": (variant(infer=lambda: [0]), "optional", "upsynth_infer: none of its inputs"),
    "poor list": (
        variant(infer=lambda: [0], noise_model=lambda: noise.exceptions(0.1, 30)),
        "optional",
        "upsynth_infer: .*return every input",
    ),
    "bad details": (variant(details=lambda: Details(json={"a": {1}})), "optional", "upsynth_details: .*set"),
    "bad sample": (variant(sample=lambda rng: rng.choice([])), "optional", r"upsynth_sample \(.*IndexError"),
}


@pytest.mark.parametrize(("domain", "check", "message"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_caught(domain, check, message):
    with pytest.raises(AssertionError, match=f"^{check} failed: .*{message}"):
        assert_contracts_hold(domain, **QUICK)


def verdicts(domain):
    return {each.check: each.verdict for each in upsynth.check(domain, **QUICK)}


def test_a_sound_domain_passes_every_check():
    domain = variant(
        grammar=lambda: Sketch(Grammar(melody=MELODY, step=[UP, STAY]), floor=3),
        example=lambda: Dataset.of(map(Tune._make, TUNES)),
        types=lambda: [Tune],
        infer=lambda value: [value.first],
    )
    assert set(verdicts(domain).values()) == {"passed"}


def test_a_concrete_only_domain_is_not_compiled():
    domain = variant(
        grammar=lambda: Sketch(Grammar(tune=Rule("steps", Opaque(len))), concrete_only=True),
        denotation=lambda: {"steps": lambda key, steps: tuple(key + step if step else key for step in steps)},
        propose=lambda values: [Proposal(Node("steps", tuple(note - values[0][0] for note in values[0])))],
    )
    found = verdicts(domain)
    assert (found["meaning"], found["engines"], found["saving"]) == ("skipped", "skipped", "passed")


def test_an_undecided_check_warns_or_fails_as_asked():
    impossible = Dataset.of([(0, 50, 0)])
    with pytest.warns(UserWarning, match="saving undecided"):
        assert_contracts_hold(variant(), impossible, **QUICK)
    with pytest.raises(AssertionError, match="saving undecided"):
        assert_contracts_hold(variant(), impossible, strict=True, **QUICK)


PLAIN = {
    "branch": (with_up(lambda key, k: key + k if k else key), r"upsynth\.ite"),
    "index": (with_up(lambda key, k: key + [*range(8)][k]), "tabulated"),
    "text": (with_up(lambda key, k: key + int(f"{k}")), "made text.*tabulated"),
    "look-up": (with_up(lambda key, k: key + {4: 4}.get(k, 7)), "looked up.*tabulated"),
    "noise by type": (with_noise(lambda x, y: float(type(y[0]) is int)), "`type`"),
    "prior by type": (with_prior(Integer(0, 11), lambda n: float(type(n) is int)), "`type`"),
}


@pytest.mark.parametrize(("domain", "obstacle"), PLAIN.values(), ids=PLAIN)
def test_plain_python_passes_and_is_told_what_keeps_it_from_a_compiled_route(domain, obstacle):
    found = {each.check: each for each in assert_contracts_hold(domain, strict=True, **QUICK)}
    assert found["route"].detail.startswith("search") and "test_checking.py, line" in found["route"].detail
    assert re.search(obstacle, found["route"].detail)


def test_a_meaning_that_never_returns_is_stopped():
    def endless(key, k):
        while True:
            key += k

    failure = upsynth.check(with_up(endless), jobs=0, timeout=0.3)[-1]
    assert failure.verdict == "failed" and re.search(r"test_checking.py, line \d+.*did not return", failure.detail)


def test_a_hook_that_raises_is_named_with_its_line():
    with pytest.raises(upsynth.DomainError, match=r"every program.*ZeroDivisionError.*test_checking.py, line \d+"):
        upsynth.learn(variant(denotation=lambda: {**MEANINGS, "melody": lambda *_: 1 / 0}), jobs=0)
    with pytest.raises(upsynth.DomainError, match=r"test_checking.py, line \d+.*KeyError"):
        upsynth.learn(variant(noise_model=lambda settings: settings["absent"]), jobs=0)


def test_a_program_may_give_a_named_tuple():
    def melody(*parts):
        return Tune(*MEANINGS["melody"](*parts))

    findings = upsynth.check(variant(denotation=lambda: {**MEANINGS, "melody": melody}), **QUICK)
    (costs,) = [finding for finding in findings if finding.check == "costs"]
    assert costs.verdict == "passed" and "impossible" not in costs.detail
