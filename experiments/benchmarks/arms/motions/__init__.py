"""An arm's whole job: from a pose of its hand to a trajectory that a controller can run."""
