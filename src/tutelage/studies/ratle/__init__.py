"""The experiments of Maclin and Shavlik, "Creating Advice-Taking Reinforcement Learners"."""
