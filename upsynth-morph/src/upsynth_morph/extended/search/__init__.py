"""The heuristic search for a short program of the extended grammar. No solver takes part.

Its state is a `state.hypothesis.Hypothesis`: rules and stems. The moves on sound rules see it as a lattice of
underlying forms, so that the stems can adapt to each rule. Start reading at `schedule`.

| Module | Job |
|---|---|
| `proposals` | the hooks that the core calls |
| `schedule` | which runs are made, and with how much work |
| `local_search` | applies the moves of `affixes/`, `sound_rules/` and `stems` in turn |
| `columns/`, `affixes/construction` | the two ways to get a first hypothesis |
| `guards`, `guard_tests` | learn the context of an affix or a sound rule |
| `tuning` | the constants |
"""
