"""LightningDataModules: they draw each batch from the seed, the step and the rank."""
