"""What every part of the search shares: the training data, the prices, and the state, which is a `Hypothesis`."""
