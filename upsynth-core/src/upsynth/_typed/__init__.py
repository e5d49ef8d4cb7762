"""Languages of typed Python functions, from which the grammar and the denotation are derived."""
