"""Pengo, the testbed of Maclin and Shavlik's "Creating Advice-Taking Reinforcement Learners"."""
