"""RATLE: the advice-taking connectionist Q-learner of Maclin and Shavlik (1996)."""
