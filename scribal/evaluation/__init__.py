"""Scoring a model on the held-out splits of a corpus."""
