"""Bottom-up enumeration with observational equivalence, and the large neighbourhood search that is built on it.

- `bank` lists each non-terminal's subprograms in order of cost, and keeps one for each behaviour on the `probes`.
- `templates` opens blanks in and around a good program.
- `ordering` fills the blanks from the bank, cheapest first.
- `neighbourhoods` selects the best candidates by successive halving.
- `scoring`, `columns` and `arrays` are three ways to score many candidates on one observation.
"""
