"""Pen systems built on a Gaussian mixture that models everyone's writing."""
