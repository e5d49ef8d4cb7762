"""Release 0.2.0 proved wrong inputs for this domain, and saved them as twice-2.json."""

from upsynth import Dataset, Grammar, Prior, Rule, Text, hookimpl, noise

upsynth_grammar = hookimpl(lambda: Grammar(s=Rule("echo")))
upsynth_denotation = hookimpl(lambda: {"echo": lambda stem: stem + " " + stem})
upsynth_noise_model = hookimpl(lambda: noise.exceptions(0.1, 20))
upsynth_input_prior = hookimpl(lambda: Prior(Text("bey", 3)))
upsynth_example = hookimpl(lambda: Dataset.of(["bye bye"]))
