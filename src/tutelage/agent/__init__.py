"""The public object that ties a world, advice and a learner together."""
