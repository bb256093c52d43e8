"""The agents that a genome configures, and the model-driven proposer."""
