"""Statistics that stand beside a PCA."""
