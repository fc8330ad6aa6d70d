"""`python -m experiments.run`: configuration, and putting a run together."""
