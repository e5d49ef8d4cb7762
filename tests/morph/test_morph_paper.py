"""The paper's grammar against known optima, brute force and the reference engine."""

import csv
from functools import cache
from itertools import product
from math import log2
from pathlib import Path
from random import Random

import pytest

import upsynth
from upsynth_morph import Lexeme
from upsynth_morph.paper.guessing import propose

VERBS = Path(__file__).parents[3] / "shared/data/morphology/english_verbs"
needs_verbs = pytest.mark.skipif(not VERBS.is_dir(), reason="the English verbs and their optima are absent")

PHONEMES = {
    "T": ("unvoiced", "coronal", "stop", None),
    "S": ("unvoiced", "coronal", "fricative", "sibilant"),
    "B": ("voiced", "labial", "stop", None),
    "IY": ("voiced", None, None, None),
}
TEXTBOOK = """\
base
    stem
third singular
    stem + /IH Z/   after [sibilant]
    stem + /Z/      after [voiced]
    stem + /S/      elsewhere
past, past participle
    stem + /IH D/   after [coronal stop]
    stem + /D/      after [voiced]
    stem + /T/      elsewhere
present participle
    stem + /IH NG/"""


def feature_guards():
    """Every guard that holds of one of PHONEMES, as its members and its bits."""
    guards = {
        tuple(value if named else None for value, named in zip(values, mask, strict=True))
        for values in PHONEMES.values()
        for mask in product((False, True), repeat=4)
    }
    return {
        (
            frozenset(
                p for p, values in PHONEMES.items() if all(g in (None, v) for g, v in zip(guard, values, strict=True))
            ),
            4 + sum(log2(count) for value, count in zip(guard, (2, 3, 5, 1), strict=True) if value),
        )
        for guard in guards
    }


def brute_force(rows, guards, each):
    """Tries every stem for every row. Given the stems, the columns are independent, and so are their branches."""
    length = log2(max(len(form) for row in rows for form in row))

    @cache
    def branch(cells):
        suffixes = {(), *(form[len(stem) :] for stem, form in cells)}
        return min(
            1
            + each * len(suffix)
            + sum(
                -log2(0.9) if stem + suffix == form else -log2(0.1) + length + each * len(form) for stem, form in cells
            )
            for suffix in suffixes
        )

    @cache
    def column(cells, branches=3):
        guarded = (
            bits
            + branch(tuple(cell for cell in cells if cell[0][-1] in members))
            + column(tuple(cell for cell in cells if cell[0][-1] not in members), branches - 1)
            for members, bits in (guards if branches > 1 else ())
        )
        return min([branch(cells), *guarded])

    return min(
        sum(length + each * len(stem) for stem in stems)
        + sum(
            column(tuple(cell for cell in zip(stems, forms, strict=True) if cell[1]))
            for forms in zip(*rows, strict=True)
        )
        for stems in product(*({form[:end] for form in row for end in range(1, len(form) + 1)} for row in rows))
    )


def random_rows(rng, segments, count):
    """Two columns whose suffixes depend on the stem's last segment, with an exception or an empty cell at times."""

    def word(shortest, longest):
        return tuple(rng.choices(segments, k=rng.randint(shortest, longest)))

    suffixes = [{last: rng.choice(few) for last in segments} for few in ([(), word(0, 1)], [word(1, 2), word(1, 2)])]
    rows = [[stem + after[stem[-1]] for after in suffixes] for stem in (word(1, 2) for _ in range(count))]
    rows[-1][rng.randrange(2)] = rng.choice([(), word(1, 3), rows[-1][0]])
    return rows


def as_triples(rows, gap):
    cells = [(i, gap.join(form), j) for i, row in enumerate(rows) for j, form in enumerate(row) if form]
    return "".join(f"{i}\t{form}\tN;{j}\n" for i, form, j in cells)


@pytest.mark.parametrize("seed", range(15))
def test_letters_against_brute_force(learn_paper, seed):
    rows = random_rows(Random(seed), "abcd", 4)
    letters = {letter for row in rows for form in row for letter in form}
    guards = [({letter}, 4 + log2(len(letters))) for letter in letters]
    model = learn_paper(as_triples(rows, ""))
    assert model.status == "optimal"
    assert model.bits.total == pytest.approx(brute_force(rows, guards, log2(len(letters))), abs=0.002)


@pytest.mark.parametrize("seed", range(15))
def test_phonemes_against_brute_force(learn_paper, seed):
    rows = random_rows(Random(seed), list(PHONEMES), 4)
    model = learn_paper(as_triples(rows, " "), sounds="arpabet")
    assert model.status == "optimal"
    assert model.bits.total == pytest.approx(brute_force(rows, feature_guards(), log2(44)), abs=0.002)


@pytest.mark.parametrize("table", ["a,ab\nb,bb\n", "ab,abc\nc,ca\n", "a,ab\nba,\nb,c\n"])
def test_the_reference_engine_agrees(learn_paper, table):
    fast, slow = (learn_paper(table, engine, header="no") for engine in ("auto", "reference"))
    assert fast.status == slow.status == "optimal"
    assert fast.bits.total == pytest.approx(slow.bits.total, abs=0.002)


@needs_verbs
@pytest.mark.parametrize("verbs", [2, 3, 6, 25, 100, 400])
def test_known_optima(learn_paper, verbs):
    with (VERBS / "optima.csv").open() as file:
        (optimum,) = [float(row["bits"]) for row in csv.DictReader(file) if int(row["verbs"]) == verbs]
    lines = (VERBS / "phonemes.tsv").read_text().splitlines(keepends=True)
    model = learn_paper("".join(lines[: 5 * verbs]), sounds="arpabet")
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(optimum, abs=0.002))


@needs_verbs
def test_looking_up_the_verbs_gives_their_prepared_phonemes():
    def rows(name, sounds):
        dataset = upsynth.read("morph", VERBS / name, {"sounds": sounds})
        return {each.name: each.value.forms for each in dataset.observations}

    assert rows("verbs.tsv", "cmudict") == rows("phonemes.tsv", "arpabet")


def test_the_example_gives_the_textbook_rules(english_by_paper):
    assert (english_by_paper.status, english_by_paper.text) == ("optimal", TEXTBOOK)


def test_the_examples_exceptions_are_irregular_verbs(english_by_paper):
    irregular = {each["lexeme"] for each in english_by_paper.details.json["exceptions"]}
    pasts = {each.name: each.value.written["past"] for each in english_by_paper.observations}
    assert irregular == {verb for verb, past in pasts.items() if not past.endswith("ed") or verb == "feed"}


def test_a_lemma_is_a_form_like_any_other(learn_paper):
    rows = [(stem + "ar", stem + "amos") for stem in ("habl", "cant", "mir", "tom", "lleg")]
    triples = learn_paper("".join(f"{lemma}\t{form}\tV;1;PL\n" for lemma, form in rows))
    wide = learn_paper("".join(f"{lemma}\t{form}\n" for lemma, form in rows))
    assert triples.bits == wide.bits
    assert triples.text == "(lemma)\n    stem + ar\nV;1;PL\n    stem + amos"


def test_a_sparse_table_of_many_columns(learn_paper):
    rng = Random(0)
    suffixes = ["".join(rng.choices("aeiklmn", k=3)) for _ in range(30)]
    stems = ["".join(rng.choices("ptkaiu", k=5)) for _ in range(40)]
    cells = [(stem, (i + step) % 30) for i, stem in enumerate(stems) for step in (0, 7, 11)]
    model = learn_paper("".join(f"{stem}\t{stem}{suffixes[j]}\tN;{j}\n" for stem, j in cells))
    assert model.status == "optimal"
    assert not model.details.json["exceptions"]
    assert ["".join(stem) for stem in model.inputs] == stems


def test_the_first_guess_at_the_example_is_already_best(english_by_paper):
    objective, values = english_by_paper.objective, [each.value for each in english_by_paper.observations]
    *_, guess = propose(objective, values, upsynth.TimeBudget(), seed=0, lane=0)
    assert objective.score(guess.program, guess.inputs, values).total == pytest.approx(english_by_paper.bits.total)


@pytest.mark.parametrize("seed", range(10))
def test_explain_finds_the_cheapest_of_all_stems(learn_paper, seed):
    model = learn_paper(as_triples(random_rows(Random(seed), "abc", 6), ""))
    objective, letters = model.objective, model.context.alphabet
    rows = [Lexeme("new", {"N;0": a, "N;1": b}) for a, b in random_rows(Random(-seed), letters, 5) if a and b]
    stems = [stem for length in range(1, 5) for stem in product(letters, repeat=length)]
    for row, found in zip(rows, upsynth.explain(model, upsynth.Dataset.of(rows)), strict=True):
        bits = (objective.score(model.program, [stem], [row]).total - model.bits.program for stem in stems)
        assert found.bits == pytest.approx(min(bits))


@pytest.mark.parametrize("seed", range(5))
def test_the_engine_reaches_the_optimum_with_no_guess(saved, seed):
    class Unguessed:
        @upsynth.hookimpl
        def upsynth_propose(self):
            return ()

    rows = random_rows(Random(seed), list(PHONEMES), 4)
    table, settings = saved(as_triples(rows, " ")), {"grammar": "paper", "sounds": "arpabet"}
    model = upsynth.learn("morph", table, settings=settings, overrides=[Unguessed()], jobs=0)
    assert model.bits.total == pytest.approx(brute_force(rows, feature_guards(), log2(44)), abs=0.002)
