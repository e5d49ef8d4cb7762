"""The general search, which runs the hooks on plain values. It is an island model of two local searches.

- `campaign` plans rounds of work and decides when to stop, and `rounds` does one island's round on a worker.
- `island` keeps a `population` of programs. It improves them by `enumeration`, which is large neighbourhood search over
  a bottom-up enumeration, and by genetic programming, with `mutations` and `racing`.
- `surrogates` are easier problems, whose best programs are then tried on the real one.
- `inputs` and `reals` infer each observation's hidden input under a program.
- `exhaustion` proves a result by trying every program that could beat it.
- `running` runs programs, which `trees` represents, and `reporting` hands the best to the tracker.
"""
