"""Inflection by analogy: rewrite a lemma's start and end as the most alike lemmas with the same tags were."""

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
    """One tag bundle's rewrites. Each example gives one for every ending of its lemma that holds the change."""

    def __init__(self, pairs: Sequence[tuple[Form, Form]]) -> None:
        self._starts = Counter[tuple[Form, Form]]()
        self._ends: dict[Form, Counter[Form]] = defaultdict(Counter)
        for lemma, form in pairs:
            # The first shared stretch starts the stem, so a change inside the stem counts as one of the ending.
            matcher = SequenceMatcher(None, lemma, form, autojunk=False)
            lemma_start, form_start, shared = matcher.get_matching_blocks()[0]
            if shared:
                self._starts[lemma[:lemma_start], form[:form_start]] += 1
                for kept in range(shared + 1):
                    self._ends[lemma[lemma_start + kept :]][form[form_start + kept :]] += 1

    def apply(self, lemma: Form) -> Form:
        """Applies the commonest rewrite of the longest known ending, then the commonest of the start that fits."""
        cut = next((i for i in range(len(lemma) + 1) if lemma[i:] in self._ends), None)
        form = lemma if cut is None else lemma[:cut] + self._ends[lemma[cut:]].most_common(1)[0][0]
        for (old, new), _ in self._starts.most_common():
            if form[: len(old)] == old:
                return new + form[len(old) :]
        return form
