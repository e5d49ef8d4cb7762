"""Writes a learned model as a script for foma, the finite-state compiler (Hulden 2009).

The script composes a lexicon with one rule for each affix and each sound rule. Between the lexicon and the last step, a
string is a word followed by the symbols of its features, such as `kitap "+N" "+ABL"`.

| Module | Job |
|---|---|
| `symbols` | foma's spelling of letters, words, classes and features |
| `affixes`, `sound_rules` | each rule as a regular expression |
| `script` | the lexicon, the exceptions, and the whole script |
"""
