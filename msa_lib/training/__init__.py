"""Device and precision, batching, the one training loop, saved models and grids of fits."""
