"""A gallery: enrolled handwriting, its vectors and what was fitted on them, in one SQLite file."""
