"""One probability: the Beta and beta-binomial laws, prior fitting and comparison."""
