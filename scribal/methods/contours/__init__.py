"""Histograms of the shapes on the ink's contours, compared by chi-square. `hinge` is the first of the family."""
