"""SHARSHA (Shapiro, Langley and Shachter, 2001): SARSA for the stacks of a plan."""
