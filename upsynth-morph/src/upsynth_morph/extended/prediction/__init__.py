"""Predicts the forms of new words. Nothing here counts in the description length, or affects the learned program.

`predictor` combines the votes of the program, of rival programs and of `analogy`. `reranking` then rescores the
candidates with the neural `transducer`s, which `training` fits after the search.
"""
