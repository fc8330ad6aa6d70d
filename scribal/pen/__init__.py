"""Work on pen trajectories that any method may use."""
