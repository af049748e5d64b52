"""General statistics that support a PCA: tests, regression, distributions and sampling."""
