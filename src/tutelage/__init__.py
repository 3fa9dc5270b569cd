"""Tell a reinforcement-learning agent what you know, at any time."""
