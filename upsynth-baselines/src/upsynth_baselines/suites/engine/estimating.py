"""Uses the estimator on the workload in the working folder. Its parameters come as one argument, in JSON."""

import json
import sys
from pathlib import Path

import upsynth


def main() -> None:
    estimator = upsynth.Estimator(**json.loads(sys.argv[1]))
    folders = sorted(Path("train").iterdir())
    data, *classes = (upsynth.read(estimator.domain, each, estimator.settings) for each in [Path("data"), *folders])
    labels = [folder.name for folder, each in zip(folders, classes, strict=True) for _ in each.observations]
    estimator.fit([seen.value for each in classes for seen in each.observations], labels)
    for method in (estimator.predict, estimator.transform, estimator.score_samples):
        method(data)


if __name__ == "__main__":
    main()
