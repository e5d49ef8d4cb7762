"""A baseline for classifying pictures: extra trees on features of the shapes that upsynth's parser finds.

It sees what upsynth's program synthesis sees, so it shows how much of upsynth's accuracy is due to the parser alone.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier

from upsynth_baselines.tasks import FewShot

LIST_LENGTH = 6
"""Each list of measurements is cut or padded to this length, so that all pictures have the same features."""


def classify(task: FewShot) -> list[str]:
    forest = ExtraTreesClassifier(max_features=0.5, random_state=task.seed)
    forest.fit([features(scene) for scene in task.parses], task.labels)
    return list(forest.predict([features(scene) for scene in task.query_parses]))


def features(scene: Any) -> list[float]:
    """Counts, and sorted lists of sizes and distances, so that the order of the shapes makes no difference."""
    shapes = scene.shapes
    pairs = list(combinations(range(len(shapes)), 2))
    copies = Counter(shape.id for shape in shapes)
    distances = [math.hypot(shapes[a].x - shapes[b].x, shapes[a].y - shapes[b].y) for a, b in pairs]
    return [
        *map(len, (shapes, copies, scene.contains, scene.borders)),
        sum(shape.mirrored for shape in shapes),
        sum(shape.rotation != 0 for shape in shapes),
        max(distances, default=0.0),
        *_smallest(copies.values()),
        *_smallest(shape.scale for shape in shapes),
        *_smallest(shape.radius for shape in shapes),
        *_smallest(shape.x for shape in shapes),
        *_smallest(shape.y for shape in shapes),
        *_smallest(distances),
        *_smallest(scene.gaps[a][b] for a, b in pairs),
    ]


def _smallest(values: Iterable[float]) -> list[float]:
    return [*sorted(values), *[0.0] * LIST_LENGTH][:LIST_LENGTH]
