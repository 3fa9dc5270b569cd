"""The kernels that join a circuit, a learner and a compiled world into the steps of an episode."""
