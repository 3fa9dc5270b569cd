"""The default learner: Q-learning from replay, with advice guiding a share of its episodes."""
