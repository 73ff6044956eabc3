"""What a model relies on: conditions, intervals, the verdict and layer metrics."""
