"""A domain as a scikit-learn estimator."""

import math

import numpy as np
import pytest

import melody_domain
import upsynth
from melody_domain import variant
from upsynth import Estimator, InputError, Prediction, Prior

X = np.array([[key, key + third, key + 7] for third in (4, 3) for key in range(4)])
Y = np.array(["major"] * 4 + ["minor"] * 4)


def test_without_labels_it_finds_inputs_and_scores():
    estimator = Estimator(melody_domain, jobs=0).fit(X[:4])
    queries = [[9, 13, 16], [9, 12, 16]]
    np.testing.assert_array_equal(estimator.transform(queries), [[9], [math.nan]])
    np.testing.assert_allclose(estimator.score_samples(queries), [-math.log2(12), -math.inf])
    with pytest.raises(InputError, match="predict needs classes"):
        estimator.predict(queries)


def test_with_labels_it_learns_a_program_for_each():
    estimator = Estimator(melody_domain, jobs=0).fit(X, Y)
    assert [model.text for model in estimator.models_] == [f"melody(stay, up({k}), up(7))" for k in (4, 3)]
    assert list(estimator.predict([(9, 12, 16), (9, 13, 16), (0, 0, 0)])) == ["minor", "major", None]
    assert estimator.transform([(9, 12, 16), (8, 12, 15)]).tolist() == [[9], [8]]
    assert estimator.score(X[2:6], ["major"] * 4) == 0.5
    assert estimator.score(X, Y) == estimator.score(X, Y.reshape(-1, 1)) == 1
    with pytest.raises(InputError, match="one label for each"):
        estimator.score(X, Y[:1])


def test_rows_are_explained_once_for_all_methods_and_again_when_they_change():
    asked = []
    estimator = Estimator(variant(infer=lambda value: asked.append(value)), jobs=0).fit(X, Y)
    asked.clear()
    rows = [[9, 12, 16]]
    assert (estimator.predict(rows)[0], estimator.transform(rows)[0], estimator.score(rows) < 0) == ("minor", 9, True)
    assert len(asked) == 2
    rows[0][1] = 13
    assert (estimator.predict(rows)[0], len(asked)) == ("major", 4)


def test_it_predicts_as_the_domain_does():
    def last_label(models, queries):
        return [Prediction(each.name, list(models)[-1], dict.fromkeys(models, 1.0)) for each in queries.observations]

    assert set(Estimator(variant(predict=last_label), jobs=0).fit(X, Y).predict(X)) == {"minor"}


def test_inputs_that_are_not_numbers_stay_objects():
    domain = variant(
        grammar=lambda: upsynth.Grammar(word=upsynth.Rule("suffix", upsynth.Text("abs", 2))),
        denotation=lambda: {"suffix": lambda stem, suffix: stem + suffix},
        input_prior=lambda: Prior(upsynth.Text("abs", 4)),
    )
    assert Estimator(domain, jobs=0).fit_transform(["abs", "bas", "bbs"]).tolist() == [["ab"], ["ba"], ["bb"]]


def test_rows_may_be_files(tmp_path):
    paths = [tmp_path / f"{i}.txt" for i in range(len(X))]
    for path, row in zip(paths, X, strict=True):
        path.write_text(" ".join(map(str, row)))
    domain = variant(read=lambda paths: upsynth.read_lines(paths, upsynth.parse_numbers))
    assert list(Estimator(domain, jobs=0).fit(paths, Y).predict(paths[::-1])) == list(Y[::-1])


def test_misuse_is_named():
    with pytest.raises(InputError, match="call fit first"):
        Estimator(melody_domain).transform(X)
    with pytest.raises(InputError, match="one label for each of the 8"):
        Estimator(melody_domain).fit(X, Y[:3])


def test_scikit_learn_can_search_and_chain_it():
    selection = pytest.importorskip("sklearn.model_selection")
    pipeline, linear = pytest.importorskip("sklearn.pipeline"), pytest.importorskip("sklearn.linear_model")
    search = selection.GridSearchCV(Estimator(melody_domain, jobs=0), {"seed": [0, 1]}, cv=2).fit(X, Y)
    assert search.best_score_ == 1
    chain = pipeline.make_pipeline(Estimator(melody_domain, per_class=False, jobs=0), linear.LinearRegression())
    assert chain.fit(X[:4], 2 * X[:4, 0]).predict([[9, 13, 16]]) == pytest.approx([18])
