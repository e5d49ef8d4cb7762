"""Learns the affixes: a constructive heuristic for a first set of them, and moves that change one at a time.

| Module | Job |
|---|---|
| `construction` | builds every slot at once, from `segmentation` of the forms and `decision_lists` for the slots |
| `moves` | adds, revises and removes affixes, from the `repairs` that wrong cells ask for and their `placing` |
| `classes`, `stacking` | further moves: add an inflection class, and move an affix to where it can combine |
| `edits` | the ways in which the grammar can write one change to a word |
"""
