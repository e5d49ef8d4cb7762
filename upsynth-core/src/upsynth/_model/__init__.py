"""Learning a model, and what is done with one."""
