"""The search that a phonologist makes on a table of paradigms: one affix for each column, hidden stems, sound rules.

`cuts` guesses where the affixes end, `candidates` builds a lattice of underlying forms around such a guess, and
`iterated` runs the sound-rule moves on those lattices.
"""
