"""Rival learners, and benchmarks that run them beside upsynth."""

from upsynth_baselines.regressions import Changes, compare
from upsynth_baselines.results import Report, Row
from upsynth_baselines.running import bench
from upsynth_baselines.systems import Rival
from upsynth_baselines.tasks import (
    Compressed,
    Compression,
    Curves,
    FewShot,
    Formula,
    Inflection,
    Log,
    ManyShot,
    Segmentation,
)

__all__ = [
    "Changes",
    "Compressed",
    "Compression",
    "Curves",
    "FewShot",
    "Formula",
    "Inflection",
    "Log",
    "ManyShot",
    "Report",
    "Rival",
    "Row",
    "Segmentation",
    "bench",
    "compare",
]
