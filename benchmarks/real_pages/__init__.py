"""How well handwriting is found on real pages. `python -m benchmarks.real_pages --help` lists the tables."""
