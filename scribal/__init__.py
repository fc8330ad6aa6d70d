"""Scribal tells who wrote a piece of handwriting, from pen trajectories or scanned pages."""
