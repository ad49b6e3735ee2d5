"""Wide tables, with their labels, annotations, totals and covariates."""
