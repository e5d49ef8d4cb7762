"""The rival learners that come with `upsynth bench`. The package's entry points name the objects in this module.

Each imports its code only when it runs, so the rivals can be listed even if an optional dependency is missing.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from upsynth_baselines import Compression, Curves, FewShot, Inflection, Log, ManyShot, Rival, Segmentation

# For each optional dependency, the modules that a rival needs and the command that installs them.
NEURAL = ("torch",), "pip install 'upsynth-baselines[neural]'"
STITCH = ("stitch_core",), "pip install 'upsynth-baselines[stitch]'"
DRAIN = ("drain3",), "pip install 'upsynth-baselines[drain]'"
EGGP = ("eggp",), "pip install 'upsynth-baselines[eggp]'"


def _lazy(name: str) -> Callable[[Any], Any]:
    """Returns a function that imports and calls `name`, which is "module:function" within this package."""
    return lambda task: resolve_name(f"{__name__}.{name}")(task)


parse_features = Rival(
    FewShot, _lazy("parse_features:classify"), "extra trees on features of upsynth's parse, from the same examples."
)
parse_features_many = Rival(
    ManyShot, _lazy("parse_features:classify"), "extra trees on features of upsynth's parse, from the training half."
)
image_features = Rival(
    ManyShot, _lazy("image_features:classify"), "gradient boosting on ink counts, edge counts and the spectrum."
)
lenet = Rival(ManyShot, _lazy("networks:classify_with_lenet"), "the supplement's variant of LeNet.", *NEURAL)
alexnet = Rival(ManyShot, _lazy("networks:classify_with_alexnet"), "the supplement's variant of AlexNet.", *NEURAL)
morfessor = Rival(Segmentation, _lazy("morfessor_baseline:segment"), "Morfessor Baseline at its defaults.")
morfessor_tuned = Rival(
    Segmentation, _lazy("morfessor_baseline:segment_tuned"), "Morfessor Baseline with its corpus weight tuned."
)
affix_rules = Rival(Inflection, _lazy("affixes:inflect"), "prefix and suffix rewrites for each tag bundle.")
stitch = Rival(Compression, _lazy("stitch_library:compress"), "Stitch, with up to three parameters.", *STITCH)
drain3 = Rival(Log, _lazy("drain_templates:groups"), "Drain3 at its defaults, with numbers masked.", *DRAIN)
eggp = Rival(Curves, _lazy("eggp_laws:formulas"), "eggp's multi-view regression, with four parameters.", *EGGP)
