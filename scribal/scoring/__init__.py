"""From embeddings to answers: back ends, calibration, re-ranking and clustering."""
