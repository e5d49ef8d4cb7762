"""The benchmark of morphology.

Its parts measure the inflection of held-out words (`inflection`), the cutting of words into morphs (`segmentation`),
learning from random samples of the data (`ransac`), and the grouping of a word list into paradigms (`paradigms`).
"""

from __future__ import annotations

from upsynth import InputError
from upsynth_baselines.suites.morph import inflection, paradigms, ransac, segmentation
from upsynth_baselines.suites.morph.words import english_split, english_verbs, shared_tasks
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Inflection, Segmentation
from upsynth_baselines.trials import Options, Plan

TASKS = (Inflection, Segmentation)
QUICK_VERBS = 200
HELD_OUT_ONE_IN = 5
"""One English verb in this many is kept for testing."""


def plan(options: Options, rivals: Solvers) -> Plan:
    splits, english = shared_tasks(options), Plan()
    if verbs := english_verbs(options)[: QUICK_VERBS if options.quick else None]:
        test_count = len(verbs) // HELD_OUT_ONE_IN
        train, test = verbs[test_count:], verbs[:test_count]
        splits.insert(0, english_split("english-phonemes", train, test))
        english = segmentation.plan(verbs, options, rivals) + ransac.plan(train, test, options)
    whole = inflection.plan(splits, options, rivals) + english + paradigms.plan(options, rivals)
    if not whole.trials:
        cause = "holds no verbs.tsv, no LANGUAGE-train-SIZE beside a LANGUAGE-dev, and no NAME.tsv beside a NAME.json"
        raise InputError(cause, options.data)
    return whole
