"""The moves that add, revise and remove sound rules.

A sound rule pays only once the underlying forms suit it, and they pay only once it is there. So these moves do not work
on a `Hypothesis` itself, but on a `lattice` of candidate underlying forms, from which each set of rules picks its best.

| Module | Job |
|---|---|
| `lattice` | the candidate stems and affixes, and the score of some rules with the best of them |
| `words` | caches what each rule makes of each candidate word |
| `relaxation` | finds the changes that would save most if they needed no context |
| `sites`, `induction` | learn the context of one change |
| `moves` | the moves themselves |
| `descent` | applies those moves to a `Hypothesis` |
| `harmony`, `tone_shift` | guess the rules that hide the affixes, before any affix is known |
"""
