"""A grammar as text that the user edits, in the notation that `printing` writes.

| Module | Job |
|---|---|
| `layout` | the file's sections and declarations, which are read before the alphabet is known |
| `terms` | parses words, classes of segments and features |
| `affixes`, `sound_rules` | parse one line each |
| `parsing` | a whole file as `Constraints` |
| `writing` | a learned model as such a file |
"""
