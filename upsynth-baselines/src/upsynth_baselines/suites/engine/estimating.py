"""A script that uses upsynth's scikit-learn estimator, so that a benchmark can time it like a command.

It fits on the folder `train`, which has a subfolder for each label, and then applies each method to the folder `data`.
The estimator's parameters are the script's one argument, in JSON.
"""

import json
import sys
from pathlib import Path

import upsynth


def main() -> None:
    estimator = upsynth.Estimator(**json.loads(sys.argv[1]))
    folders = sorted(Path("train").iterdir())
    data = upsynth.read(estimator.domain, Path("data"), estimator.settings)
    values, labels = [], []
    for folder in folders:
        for observation in upsynth.read(estimator.domain, folder, estimator.settings).observations:
            values.append(observation.value)
            labels.append(folder.name)
    estimator.fit(values, labels)
    for method in (estimator.predict, estimator.transform, estimator.score_samples):
        method(data)


if __name__ == "__main__":
    main()
