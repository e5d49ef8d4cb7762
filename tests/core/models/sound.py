"""Release 0.2.0 proved this domain's optimum, and saved it as sound-2.json."""

from upsynth import Dataset, Grammar, Integer, Prior, Rule, hookimpl, noise

upsynth_grammar = hookimpl(lambda: Grammar(s=Rule("add", Integer(1, 8))))
upsynth_denotation = hookimpl(lambda: {"add": lambda x, k: x + k})
upsynth_noise_model = hookimpl(lambda: noise.exact())
upsynth_input_prior = hookimpl(lambda: Prior(Integer(0, 1)))
upsynth_example = hookimpl(lambda: Dataset.of([5, 6]))
