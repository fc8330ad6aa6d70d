"""Trained models as users keep and load them."""
