"""Pen systems that describe writing by a learnt dictionary of shapes, and train one SVM for each writer."""
