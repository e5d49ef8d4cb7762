"""A baseline for inflection that rewrites prefixes and suffixes, like that of the CoNLL-SIGMORPHON 2017 shared task.

From `try` and `tried`, it learns that the endings `y`, `ry` and `try` become `ied`, `ried` and `tried`.
A new lemma is rewritten by its longest ending that has been seen, so `cry` becomes `cried`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from upsynth_baselines.tasks import Form, Inflection


def inflect(task: Inflection) -> list[Form]:
    examples = defaultdict(list)
    for lemma, form, tags in task.train:
        examples[tags].append((lemma, form))
    rules = {tags: _Rules(pairs) for tags, pairs in examples.items()}
    return [rules[tags].apply(lemma) if tags in rules else lemma for lemma, tags in task.queries]


class _Rules:
    """The rewrites for one set of tags, with counts: (old, new) pairs of prefixes, and new endings by old ending."""

    def __init__(self, pairs: Sequence[tuple[Form, Form]]) -> None:
        self._prefixes = Counter[tuple[Form, Form]]()
        self._endings: dict[Form, Counter[Form]] = defaultdict(Counter)
        for lemma, form in pairs:
            # The first shared stretch starts the stem, so a change inside the stem counts as one of the ending.
            matcher = SequenceMatcher(None, lemma, form, autojunk=False)
            lemma_start, form_start, shared = matcher.get_matching_blocks()[0]
            if shared:
                self._prefixes[lemma[:lemma_start], form[:form_start]] += 1
                for kept in range(shared + 1):
                    self._endings[lemma[lemma_start + kept :]][form[form_start + kept :]] += 1

    def apply(self, lemma: Form) -> Form:
        """Applies the commonest rewrite of the longest known ending, then the commonest prefix rewrite that fits."""
        cut = next((i for i in range(len(lemma) + 1) if lemma[i:] in self._endings), None)
        form = lemma if cut is None else lemma[:cut] + self._endings[lemma[cut:]].most_common(1)[0][0]
        for (old, new), _ in self._prefixes.most_common():
            if form[: len(old)] == old:
                return new + form[len(old) :]
        return form
