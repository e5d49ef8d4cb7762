"""The searches follow the hooks, and say so when the clock stops them."""

import math
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

import upsynth
from sketchbook import FLAG, assert_redrawn, learned, placed, polygon
from upsynth import Grammar, Opaque, Prior, Rule, Sketch, Subset, TimeBudget, hookimpl
from upsynth_library import circle, drawing_of, expand, faces, solution_of
from upsynth_library.library.paper.fragments import fragments_of


def flags(n, extra=()):
    rng = Random(0)
    return [drawing_of(placed([*FLAG, *extra], rng.uniform(1, 2), rng.uniform(0, 360), 9 * i)) for i in range(n)]


def learned_with(drawings, domain="library", settings=None, **hooks):
    methods = {f"upsynth_{name}": hookimpl(lambda self, value=value: value) for name, value in hooks.items()}
    data = upsynth.Dataset.of(drawings)
    return upsynth.learn(domain, data, settings=settings, overrides=[type("Override", (), methods)()], jobs=0)


def library_at(bits):
    return Sketch(Grammar(library=Rule("subroutines", Opaque(bits))), concrete_only=True)


def lines_in(library):
    return sum(map(len, library.bodies.values()))


def test_dear_lines_in_the_library_leave_it_empty():
    assert learned("library", flags(6)).bits.total == 6 + 4
    model = learned_with(flags(6), grammar=library_at(lambda library: 100 * lines_in(library)))
    assert (solution_of(model).library.subroutines, model.bits.total) == ((), 6 * 4)


def test_dear_lines_in_the_drawings_make_a_part_pay():
    assert learned("library", flags(3), w=10).bits.program == 0
    model = learned_with(flags(3), settings={"w": 10}, input_prior=Prior(Opaque(lambda lines: 100 * len(lines))))
    assert (model.bits.program, model.bits.inputs) == (40, 300)
    assert model.details.json["losses"] == [1200, 340]
    assert_redrawn(model)


@pytest.mark.parametrize(("entry", "parts"), [(13.9, 1), (14.1, 0)])
def test_a_subroutine_may_cost_something_besides_its_lines(entry, parts):
    """Six copies of four lines save 18."""
    model = learned_with(flags(6), grammar=library_at(lambda x: lines_in(x) + entry * len(x.shapes)))
    assert len(solution_of(model).library.subroutines) == parts


def test_each_line_has_its_own_price_in_learning_and_in_explaining():
    def bits(lines):
        return sum(math.inf if line.loops else 100 if line.draw == "line" else 1 for line in lines)

    circles = [circle(0, 0, 1), circle(3, 0, 2), circle(0, 7, 3)]
    drawings = [drawing_of(placed(each, k)) for each in (FLAG[:3], circles) for k in (1, 2)]
    model = learned_with(drawings, settings={"w": 10}, input_prior=Prior(Opaque(bits)))
    assert (model.bits.program, model.bits.inputs) == (3 * 10, 2 + 2 * 3)  # Circles are too cheap for a part.
    (found,) = upsynth.explain(model, upsynth.Dataset.of([drawing_of(polygon(5))]))
    assert found.bits == 500


def test_the_drawing_search_reads_the_grammar():
    hole = Opaque(lambda lines: sum(1 + 4 * len(line.loops) for line in lines))
    sketch = Sketch(Grammar(programs=Rule("statements", hole, hole)), concrete_only=True)
    model = learned_with([drawing_of(polygon(4)), drawing_of(polygon(7))], "drawing", grammar=sketch)
    assert [len(each) for each in solution_of(model).programs.values()] == [4, 1]


@pytest.mark.parametrize("domain", ["drawing", "library"])
def test_strokes_are_left_out_where_the_noise_model_makes_that_cheaper(domain):
    def bits(observed, output):
        return 0.5 * sum(all(abs(each.middle - x.middle) > 0.01 for x in output) for each in observed)

    model = learned_with([drawing_of([*polygon(6), circle(9, 9, 1)])], domain, noise_model=bits)
    assert (model.bits.total, len(expand(model)["0"])) == (1.5, 6)


def test_the_papers_loop_reads_the_hooks():
    drawings, settings = [each.value for each in faces("high").observations], {"grammar": "paper", "method": "greedy"}
    programs = learned("library", drawings, **settings).context.known
    sketch = Sketch(
        Grammar(library=Rule("fragments", Opaque(Subset(fragments_of(programs), bits=90).cost))), concrete_only=True
    )
    model = learned_with(drawings, settings=settings, grammar=sketch)
    assert model.bits.program == 2 * 90
    assert model.details.json["losses"][-1] == model.bits.total


@pytest.mark.parametrize(
    ("domain", "settings"), [("drawing", {}), ("library", {}), ("library", {"grammar": "paper", "method": "greedy"})]
)
def test_a_search_that_is_cut_short_anywhere_has_an_answer_and_says_so(monkeypatch, domain, settings):
    drawings = [each.value for each in faces("low", 20).observations] if settings else flags(12, polygon(4, 1, 5))
    model = learned(domain, drawings, **settings)
    outcomes = []
    for ticks in [0, *(1.3**n for n in range(30))]:
        monkeypatch.setattr(f"{TimeBudget.__module__}.time", SimpleNamespace(monotonic=count().__next__))
        budget = TimeBudget(ticks)
        arguments = {"budget": budget, "seconds": ticks, "seed": 0, "lane": 0, "lanes": 1, "cores": 1}
        proposals = model.domain.call("upsynth_propose", objective=model.objective, values=drawings, **arguments)
        found = [model.objective.score(each.program, each.inputs, drawings).total for each in proposals]
        cut = budget.cut_short
        assert found and max(found) < math.inf
        assert cut or min(found) == model.bits.total
        outcomes.append((cut, min(found)))
    assert outcomes[0][0] and not outcomes[-1][0]
    assert any(model.bits.total < bits < outcomes[0][1] for _, bits in outcomes)
