"""From local features to one vector: pooling, whitening and fusion."""
