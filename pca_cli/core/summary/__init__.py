"""What a fit needs of its rows, in a form that merges, and the covariance that it gives."""
