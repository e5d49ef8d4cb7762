"""Any domain as a scikit-learn estimator: a classifier, a clusterer, a density model and a transformer.

A learned program explains an observation by a hidden input, at a cost in bits. The hidden input serves as the
observation's features, and minus the bits as its log-likelihood. scikit-learn itself is not needed.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from numbers import Real
from os import PathLike
from typing import Any, Self

import cloudpickle
import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from upsynth._data.datasets import Dataset
from upsynth._data.frames import is_frame
from upsynth._domain.plugins import load_domain
from upsynth._errors import InputError
from upsynth._model.learning import learn
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.predicting import Prediction, predict
from upsynth._model.reading import read
from upsynth._model.using import Explanation, components_of, explain, read_for
from upsynth._scheduling.waves import Ransac

NO_CLASS = -1
"""The class index of an observation that no model can produce."""


class Estimator:
    """Learns one program or, given labels, one for each class. The parameters are `learn`'s.

    `X` holds an observation's value in each row, or a `pathlib.Path` to a file of one observation. With
    `per_class=False` labels are ignored, which suits a step that only makes features for a later one. With `programs`
    and no labels, it clusters: `labels_` and `predict` give the index of each observation's program.
    """

    def __init__(
        self,
        domain: Any,
        *,
        per_class: bool = True,
        settings: Mapping[str, Any] | None = None,
        engine: str = "auto",
        timeout: float = 120.0,
        jobs: int | None = None,
        seed: int = 0,
        ransac: Ransac | None = None,
        overrides: Iterable[Any] = (),
        programs: int | str | None = None,
    ) -> None:
        self.domain, self.per_class, self.settings, self.overrides = domain, per_class, settings, overrides
        self.engine, self.timeout, self.jobs, self.seed, self.ransac = engine, timeout, jobs, seed, ransac
        self.programs = programs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sets `models_`, and with labels `classes_`, in the same order."""
        options = self.get_params()
        domain = load_domain(options.pop("domain"), options.pop("overrides"))
        dataset = read(domain, _data(X), self.settings)
        groups = [dataset]
        vars(self).pop("classes_", None)  # An earlier fit may have set these.
        vars(self).pop("labels_", None)
        if options.pop("per_class") and y is not None:
            labels = _labels(y, len(dataset.observations))
            self.classes_ = np.unique(labels)
            members = (np.flatnonzero(labels == label) for label in self.classes_)
            groups = [evolve(dataset, observations=[dataset.observations[i] for i in rows]) for rows in members]
        self.models_ = [learn(domain, group, **options) for group in groups]
        if isinstance(mixture := self.models_[0], Mixture) and not hasattr(self, "classes_"):
            self.labels_ = _cluster_labels(mixture.assignments)
        self._last_explanations: dict[bytes, list[tuple[Explanation, ...]]] = {}
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Returns each observation's hidden input, under the model that describes it best.

        If every input is made of the same number of numbers, each is a row of floats. Otherwise the result is one
        column of objects. An observation that no model can produce has NaN or None.
        """
        best = [min(row, key=_bits) for row in self._explanations(X)]
        training_inputs = [hidden for model in self.models_ for part in components_of(model) for hidden in part.inputs]
        new_inputs = [found.input for found in best if found.bits is not None]
        if (width := _numeric_width(training_inputs + new_inputs)) is not None:
            rows = [[math.nan] * width if found.bits is None else list(_flattened(found.input)) for found in best]
            return np.array(rows, dtype=float)
        return np.fromiter((found.input for found in best), dtype=object).reshape(-1, 1)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[Any]:
        return self.fit(X, y).transform(X)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Returns minus each observation's bits under its best model, so that higher is better. -inf is impossible."""
        return np.array([-min(map(_bits, row)) for row in self._explanations(X)])

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the class whose program describes each observation best, or the first of those that tie.

        An observation that no model can produce gets None, in an array of objects. For a mixture that was fitted
        without labels, it returns the index of each observation's program, or -1.
        """
        if hasattr(self, "labels_"):
            return _cluster_labels(found.component for (found,) in self._explanations(X))
        if not hasattr(self, "classes_"):
            raise InputError("predict needs classes; call fit(X, y) first")
        models = {str(i): model for i, model in enumerate(self.models_)}
        has_classifier = any(map(self.models_[0].domain.has, ("upsynth_compare", "upsynth_predict")))
        if has_classifier and not isinstance(self.models_[0], Mixture):
            predictions = list(predict(models, self._read(X)))
        else:
            rows = ([found.bits for found in row] for row in self._explanations(X))
            predictions = [Prediction.of("", dict(zip(models, bits, strict=True))) for bits in rows]
        indexes = list(map(_class_index, predictions))
        classes = self.classes_
        if NO_CLASS in indexes:  # As an index, it picks the last entry.
            classes = np.append(classes.astype(object), np.array(None))
        predicted: NDArray[Any] = classes[indexes]
        return predicted

    def score(self, X: Any, y: Any = None) -> float:
        """Returns the accuracy if there are classes and `y`, and otherwise the mean of `score_samples`."""
        if y is None or not hasattr(self, "classes_"):
            return float(np.mean(self.score_samples(X)))
        found = self.predict(X)
        return float(np.mean(found == _labels(y, len(found))))

    def _read(self, X: Any) -> Dataset:
        if not hasattr(self, "models_"):
            raise InputError("the estimator has no model yet; call fit first")
        return read_for(self.models_[0], _data(X))

    def _explanations(self, X: Any) -> list[tuple[Explanation, ...]]:
        """Returns each observation's explanation under each model.

        The last result is cached, since callers often pass the same rows to several methods.
        """
        data = self._read(X)
        key = sha256(cloudpickle.dumps([observation.value for observation in data.observations])).digest()
        if (found := self._last_explanations.get(key)) is None:
            found = list(zip(*(explain(model, data) for model in self.models_), strict=True))
            self._last_explanations.clear()
            self._last_explanations[key] = found
        return found

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise ValueError(f"Estimator has no parameter {', '.join(unknown)}")
        vars(self).update(params)
        return self

    def __sklearn_clone__(self) -> Self:
        """Shares the parameters. scikit-learn would copy them, and a domain may be a module, which cannot be copied."""
        return type(self)(**self.get_params())

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # Only scikit-learn calls this.

        return utils.Tags(
            estimator_type="classifier" if self.per_class else None,
            target_tags=utils.TargetTags(required=False),
            transformer_tags=utils.TransformerTags(),
            classifier_tags=utils.ClassifierTags() if self.per_class else None,
        )

    def __repr__(self) -> str:
        return f"Estimator({self.domain!r})"


def _data(X: Any) -> Dataset | list[PathLike[str]]:
    """Returns `X` as a data set, or as a list of files for the domain to read."""
    if isinstance(X, Dataset):
        return X
    if isinstance(X, str | PathLike):
        raise InputError("X is a list of values or of paths; for a file of many observations, use upsynth.read")
    rows = list(np.asarray(X) if hasattr(X, "__array__") else X)
    if is_frame(X) and not any(isinstance(cell, PathLike) for cell in np.ravel(rows[:1])):
        return Dataset.of(X)
    return rows if rows and all(isinstance(row, PathLike) for row in rows) else Dataset.of(rows)


def _labels(y: Any, count: int) -> NDArray[Any]:
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"y must have one label for each of the {count} observations")
    return labels.ravel()


def _cluster_labels(components: Iterable[int | None]) -> NDArray[Any]:
    return np.array([NO_CLASS if component is None else component for component in components])


def _class_index(prediction: Prediction) -> int:
    """Returns the index of the predicted class, the first of those that tie, or `NO_CLASS`."""
    bits = {label: cost for label, cost in prediction.bits.items() if cost is not None}
    return int(prediction.label or min(bits, key=bits.__getitem__, default=NO_CLASS))


def _bits(explanation: Explanation) -> float:
    return math.inf if explanation.bits is None else explanation.bits


def _numeric_width(inputs: list[Any]) -> int | None:
    """Returns how many numbers each input is made of, or None if the inputs differ in that or hold anything else."""
    rows = [list(_flattened(hidden)) for hidden in inputs]
    is_numeric = all(isinstance(item, Real) for row in rows for item in row)
    return len(rows[0]) if is_numeric and len(set(map(len, rows))) == 1 else None


def _flattened(hidden: Any) -> Iterator[Any]:
    """Yields the values inside nested tuples and dicts."""
    if isinstance(hidden, tuple | dict):
        for item in hidden.values() if isinstance(hidden, dict) else hidden:
            yield from _flattened(item)
    else:
        yield hidden
