"""Bottom-up enumeration with observational equivalence, and the large neighbourhood search that is built on it.

- `bank` lists each non-terminal's subprograms in order of cost. It keeps one of those that give the same values on
  some test states, which `probes` records.
- `templates` opens blanks in and around a good program, and `ordering` fills them from the bank, cheapest first.
- `neighbourhoods` selects the best of those candidates by successive halving.
- `scoring`, `columns` and `arrays` are three ways to score many candidates on one observation.
"""
