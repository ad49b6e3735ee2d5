"""The Beta and beta-binomial laws."""
