"""The ways of telling writers apart: one file or folder for each."""
