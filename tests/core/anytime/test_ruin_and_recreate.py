from itertools import combinations, count
from random import Random

from upsynth import ruin_and_recreate

UNIVERSE = frozenset(range(14))


def after(moves):
    calls = count()
    return lambda: next(calls) / moves


def regrown(cover, sets, rng):
    """Drops two sets of a cover, and completes it greedily."""
    kept = rng.sample(cover, max(0, len(cover) - 2))
    while missing := UNIVERSE.difference(*kept):
        kept.append(max(sets, key=lambda members: len(members & missing) * rng.uniform(0.5, 1)))
    return kept


def test_it_finds_the_smallest_set_cover():
    for seed in range(10):
        rng = Random(seed)
        singles = [frozenset([element]) for element in UNIVERSE]
        sets = [frozenset(rng.sample(sorted(UNIVERSE), 5)) | singles[i] for i in range(14)]
        least = next(n for n in count() if any(not UNIVERSE.difference(*some) for some in combinations(sets, n)))
        best = ruin_and_recreate(
            singles, lambda cover, sets=sets, rng=rng: regrown(cover, sets, rng), len, after(500), rng, temperature=1
        )
        assert len(best) == least and not UNIVERSE.difference(*best)


def test_only_a_warm_search_crosses_a_barrier():
    costs = [5, 6, 0, 100]

    def search(temperature):
        return ruin_and_recreate(0, lambda at: at + 1, costs.__getitem__, after(50), Random(0), temperature=temperature)

    assert (search(0), search(2)) == (0, 2)


def test_patience_counts_moves_since_the_last_gain():
    moves = iter([None, 9, 4, None, 7, 4, 1])
    assert ruin_and_recreate(5, lambda _: next(moves), float, lambda: 0, Random(0), patience=3) == 4
    assert list(moves) == [1]


def test_a_structure_that_is_changed_in_place_ends_in_the_best_state():
    rng, structure = Random(1), [20]

    def move(snapshot):
        assert structure == [snapshot]
        structure[0] += rng.choice((-3, -1, 1, 3))
        return structure[0]

    def restore(snapshot):
        structure[0] = snapshot

    assert ruin_and_recreate(20, move, abs, after(200), rng, temperature=5, restore=restore) == 0
    assert structure == [0]
