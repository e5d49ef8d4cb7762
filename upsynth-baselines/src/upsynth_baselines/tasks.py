"""The kinds of task that a benchmark can give to a rival, which is a learner that upsynth is compared with.

A rival is a function from a task to its answer. No task holds the answers on which it is scored.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen
from PIL.Image import Image

Form = tuple[str, ...]
"""A word form as its letters or phonemes."""
GENERATED_PER_GIVEN = 4
"""How many generated pictures a many-shot learner sees for each repetition of a given one."""


@frozen
class FewShot:
    """A few pictures of each class. The answer is a label for each query, or None for a tie, which counts half.

    `parses` and `query_parses` are the same pictures as `upsynth_vision.Scene`s.
    """

    pictures: Sequence[Image]
    labels: Sequence[str]
    queries: Sequence[Image]
    parses: Sequence[Any]
    query_parses: Sequence[Any]
    seed: int


@frozen
class ManyShot(FewShot):
    """Classification from many pictures: all that are not queries, and `generated` ones. All are greyscale.

    `protocol` says how long to train: "quick", "small" or "paper".
    """

    generated: Sequence[Image]
    generated_labels: Sequence[str]
    protocol: str

    def balanced(self) -> tuple[list[Image], list[str]]:
        """Returns the given and the generated pictures together, and their labels.

        The given ones are repeated until they are about a fifth of the whole, since the queries resemble them.
        """
        times = max(1, len(self.generated) // (GENERATED_PER_GIVEN * len(self.pictures)))
        return [*self.pictures] * times + [*self.generated], [*self.labels] * times + [*self.generated_labels]


@frozen
class Inflection:
    """Triples of lemma, form and tags. The answer is a form for each query of lemma and tags."""

    train: Sequence[tuple[Form, Form, str]]
    queries: Sequence[tuple[Form, str]]
    seed: int


@frozen
class Segmentation:
    """Word forms. The answer is the positions at which each is cut: (3,) cuts W AO K T before the T.

    `tuning` has the correct cuts of a few forms, by their index in `forms`. Those are not scored.
    """

    forms: Sequence[Form]
    tuning: Mapping[int, tuple[int, ...]]
    seed: int


@frozen
class Compression:
    """Programs as S-expressions. The answer, due in about `seconds`, is a `Compressed`.

    The `held_out` programs are not to be learned from, only rewritten with the finished library. `tasks`, if given,
    names the task that each program solves, and every function of the library must then serve two tasks.
    """

    programs: Sequence[str]
    seconds: float
    held_out: Sequence[str] = ()
    tasks: Sequence[str] = ()


@frozen
class Compressed:
    """The programs rewritten, and the body of each function that they call. `#0` is a body's first parameter.

    `finished` is false if time ran out while the library was still improving. `held_out` may be left empty.
    `seconds` is the time of the search alone, for a system that would otherwise be charged for starting a process.
    """

    library: Mapping[str, str]
    programs: Sequence[str]
    finished: bool = True
    held_out: Sequence[str] = ()
    seconds: float | None = None


@frozen
class Log:
    """The lines of a log. The answer is a label for each, which is equal for the lines of one template."""

    lines: Sequence[str]


Group = tuple[Sequence[float], Sequence[float]]
"""One curve's x values and y values."""


@frozen
class Curves:
    """Curves that share a law. The answer, due in about `seconds`, is some `Formula`s. The best one counts."""

    groups: Sequence[Group]
    seconds: float


@frozen
class Formula:
    """A Python expression in `x` and parameters.

    The benchmark fits the parameters to each curve itself. `starts` are values of them for it to try first.
    """

    text: str
    starts: Sequence[Mapping[str, float]] = ()
