"""Release 0.2.0 proved a wrong program for this domain, and saved it as unfaithful-2.json."""

import numpy as np

from upsynth import Dataset, Grammar, Integer, Prior, Rule, hookimpl

upsynth_grammar = hookimpl(lambda: Grammar(s=Rule("powers", Integer(1, 200))))
upsynth_denotation = hookimpl(lambda: {"powers": lambda _, k: [k, k * k]})
upsynth_noise_model = hookimpl(lambda: lambda seen, output: 0 if np.array_equal(seen, output) else 20)
upsynth_input_prior = hookimpl(lambda: Prior())
upsynth_example = hookimpl(lambda: Dataset.of([(7, 49)]))
