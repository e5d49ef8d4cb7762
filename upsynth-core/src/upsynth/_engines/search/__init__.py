"""The general search, which runs a domain's hooks on ordinary values and so works for any domain.

It is an island model: each *island* improves a population of programs on a worker, and they exchange their best
programs between *rounds*. Work is counted in *runs*, each of one program on one input, so that a result can be
repeated.

- `campaign` plans the rounds and decides when to stop, and `rounds` does one island's round.
- `island` improves a `population`, by large neighbourhood search (`enumeration`) and by genetic programming
  (`mutations` and `racing`).
- `surrogates` solves easier problems, whose best programs are then tried on the real one.
- `inputs` and `reals` infer each observation's hidden input under a program.
- `generative` replaces `island` for programs that make random choices.
- `exhaustion` proves a result by trying every program that could beat it.
- `trees` represents programs, `running` runs them, and `reporting` passes on the best.
"""
