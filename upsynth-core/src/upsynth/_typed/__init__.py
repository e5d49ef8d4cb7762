"""`Language`: a domain whose grammar and meanings are derived from annotated Python functions.

`types` and `signatures` read the annotations. `rules` derives the grammar, `meanings` runs its programs, `lifting` runs
those that make random choices, and `parsing` reads printed programs. `language` joins them as a domain's hooks.
"""
